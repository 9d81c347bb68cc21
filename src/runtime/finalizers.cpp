#include "runtime/finalizers.hpp"

#include <utility>

namespace tenure::gc {
namespace {

void append(Finalizers::Entries& to, Finalizers::Entries& from) {
  if (to.size() < from.size()) to.swap(from);
  for (; !from.empty(); from.pop_front()) to.push_back(from.front());
}

// Moves the entries for which `matches` holds out of `entries`.
Finalizers::Entries extract_if(Finalizers::Entries& entries, FunctionRef<bool(Slot)> matches) {
  Finalizers::Entries extracted;
  for (std::size_t left = entries.size(); left > 0; --left, entries.pop_front()) {
    (matches(entries.front().slot()) ? extracted : entries).push_back(entries.front());
  }
  return extracted;
}

}  // namespace

void Finalizers::add(const Entry& entry) {
  reserve::require_ample();
  const std::scoped_lock lock{mutex_};
  young_.push_back(entry);
}

std::optional<Finalizers::Entry> Finalizers::take_due() {
  if (due_count() == 0) return std::nullopt;
  const std::scoped_lock lock{mutex_};
  if (due_.empty()) return std::nullopt;
  const Entry entry = due_.front();
  due_bytes_.store(due_bytes() - due_bytes() / due_.size(), std::memory_order_relaxed);
  due_.pop_front();
  due_count_.store(due_.size());
  return entry;
}

Finalizers::Entries Finalizers::take(Generation oldest) {
  Entries taken;
  const std::scoped_lock lock{mutex_};
  append(taken, young_);
  if (oldest == Generation::old) append(taken, old_);
  return taken;
}

void Finalizers::review(Generation oldest, Tracer tracer) {
  under_review_ = take(oldest);
  Entries dead = extract_if(under_review_, tracer.is_dead);
  if (dead.empty()) return;
  const std::size_t bytes = tracer.revive(dead);
  make_due(std::move(dead), bytes);
}

void Finalizers::end_review(FunctionRef<void(Slot)> update) {
  Entries young = std::exchange(under_review_, {});
  Entries old = extract_if(young, [&](Slot slot) {
    update(slot);
    return !heap_.is_young(slot.load().object());
  });
  const std::scoped_lock lock{mutex_};
  append(young_, young);
  append(old_, old);
}

void Finalizers::make_due(Entries entries, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  ever_due_.fetch_add(entries.size());
  append(due_, entries);
  due_count_.store(due_.size());
  due_bytes_.store(due_bytes() + bytes, std::memory_order_relaxed);
}

}  // namespace tenure::gc
