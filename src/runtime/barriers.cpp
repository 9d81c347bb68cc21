#include "runtime/barriers.hpp"

#include <atomic>

#include "base/report.hpp"
#include "runtime/runtime.hpp"

namespace tenure::gc {
namespace {

void check_not_poison(StoredRef stored) {
  TENURE_CHECK(!stored.has_any(colour::poison) || stored.is_immediate(),
               "a slot of a dead object was used, or one that holds no reference; a Root or a "
               "`references` entry is probably missing");
}

[[gnu::cold]] void warn_of_unattached_access() {
  static constinit std::atomic<bool> has_warned{false};
  if (has_warned.exchange(true)) return;
  warn("a thread used a Ref or a Root while it was not attached to a heap, or inside blocking()");
}

}  // namespace

tenure_value load_slow(Slot slot) {
  Mutator* mutator = Mutator::running();
  if (mutator != nullptr) [[likely]] {
    mutator->poll();
  }
  const StoredRef stored = slot.load();
  if (stored.is_immediate()) return stored.bits();
  check_not_poison(stored);
  if (mutator == nullptr) [[unlikely]] {
    warn_of_unattached_access();
    return stored.object().payload();
  }
  return mutator->runtime().collector().heal(slot, stored).payload();
}

void store_slow(Slot slot, StoredRef old) {
  Mutator* mutator = Mutator::running();
  if (mutator == nullptr) [[unlikely]] {
    return warn_of_unattached_access();
  }
  check_not_poison(old);
  mutator->log(slot, old);
  mutator->runtime().race_delay().maybe();
}

bool compare_exchange(Mutator& mutator, Slot slot, tenure_value& expected, tenure_value desired) {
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
    // This also fails when only the colours changed.
    if (slot.replace(stored, StoredRef{tenure_detail_encode_value(desired)})) return true;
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
  while (header.hash() == 0) {
    std::uint64_t mixed = (sequence += 0x9e37'79b9'7f4a'7c15) ^ object.start();
    mixed = (mixed ^ mixed >> 32) * 0xd6e8'feb8'6659'fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8'feb8'6659'fd93;
    const Header hashed = header.with_hash(static_cast<std::uint32_t>(mixed >> 32));
    if (object.replace_header<Sharing::shared>(header, hashed)) header = hashed;
  }
  return header.hash();
}

}  // namespace tenure::gc
