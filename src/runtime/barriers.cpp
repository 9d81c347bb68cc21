#include "runtime/barriers.hpp"

#include <atomic>
#include <cerrno>

#include "base/mix.hpp"
#include "base/report.hpp"
#include "runtime/attachment.hpp"
#include "runtime/runtime.hpp"
#include "runtime/runtimes.hpp"

namespace tenure::gc {
namespace {

void check_not_poison(StoredRef stored) {
  TENURE_CHECK(!stored.has_any(colour::poison) || stored.is_immediate(),
               "a slot of a dead object was used, or one that holds no reference; a Root or a "
               "`references` entry is probably missing");
}

// With none, as in the constructor of a global, there is nothing that a slot could hide.
bool may_be_a_heap() {
  const std::unique_lock lock{runtimes::mutex(), std::try_to_lock};
  return !lock || !runtimes::all().empty();
}

}  // namespace

[[gnu::cold]] Mutator* attach_for_barrier() {
  const int programs_error = errno;
  Mutator* mutator = nullptr;
  TENURE_CHECK(if_memory_allows([&] { mutator = attach_by_use(); }),
               "there is no memory to attach a thread that uses a Ref or a Root");
  static constinit std::atomic<bool> has_warned{false};
  if (mutator == nullptr && !has_warned && may_be_a_heap() && !has_warned.exchange(true)) {
    warn("a thread used a Ref or a Root while it was not attached to a heap, or inside blocking()");
  }
  errno = programs_error;
  return mutator;
}

tenure_value load_slow(Slot slot) {
  Mutator* mutator = Mutator::running();
  if (mutator != nullptr) [[likely]] {
    mutator->poll();
  } else {
    mutator = attach_for_barrier();
  }
  const StoredRef stored = slot.load();
  if (stored.is_immediate()) return stored.bits();
  check_not_poison(stored);
  if (mutator == nullptr) [[unlikely]]
    return stored.object().payload();
  return mutator->runtime().collector().heal(slot, stored).payload();
}

void store_slow(Slot slot) {
  Mutator* mutator = Mutator::running();
  if (mutator == nullptr) mutator = attach_for_barrier();
  if (mutator == nullptr) return;
  // Attaching or rejoining has withdrawn the caller's announcement.
  const StoredRef old{tenure_detail_announce(pointer_at<std::uintptr_t>(slot.address()))};
  if (old.bits() == poison_word) check_not_poison(old);  // In a union, it may be any number.
  mutator->log(slot, old);
  mutator->runtime().race_delay().maybe();
}

bool compare_exchange(Mutator& mutator, Slot slot, tenure_value& expected, tenure_value desired,
                      bool is_pointer) {
  mutator.poll();
  for (;;) {
    const StoredRef stored = slot.load();
    const tenure_value seen = stored.is_immediate()
                                  ? stored.bits()
                                  : mutator.runtime().collector().locate(stored).payload();
    if (seen != expected) {
      expected = seen;
      return false;
    }
    tenure_detail_before_store(pointer_at<std::uintptr_t>(slot.address()), stored.bits());
    const StoredRef encoded{is_pointer ? tenure_detail_encode(desired)
                                       : tenure_detail_encode_value(desired)};
    // This also fails when only the colours changed.
    if (slot.replace(stored, encoded)) return true;
  }
}

Object load_and_shade(Mutator& mutator, StoredRef stored) {
  if (!stored.is_reference()) return {};
  mutator.shade(stored);
  return mutator.runtime().collector().locate(stored);
}

Object load_key(Mutator& mutator, EphemeronObject ephemeron) {
  mutator.poll();
  return mutator.runtime().weak_gate().pass([&](bool is_closed) {
    const StoredRef stored = ephemeron.key().load();
    check_not_poison(stored);
    const Object key = load_and_shade(mutator, stored);
    mutator.runtime().race_delay().maybe();
    return key && is_closed && mutator.runtime().heap().is_unmarked(key) ? Object{} : key;
  });
}

std::uint32_t identity_hash(Object object) {
  // The sequence tells apart objects that are born at one address.
  static constinit thread_local std::uint64_t sequence = 0;
  Header header = object.header();
  while (!header.has_hash()) {
    if (Mutator* mutator = Mutator::running()) mutator->runtime().heap().note_start(object);
    const Header hashed =
        header.with_hash(mix((sequence += 0x9e37'79b9'7f4a'7c15) ^ object.start()));
    if (object.replace_header<Sharing::shared>(header, hashed)) header = hashed;
  }
  return header.hash();
}

}  // namespace tenure::gc
