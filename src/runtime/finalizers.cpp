#include "runtime/finalizers.hpp"

#include <utility>

namespace tenure::gc {
namespace {

void append(Finalizers::Entries& to, Finalizers::Entries& from) {
  if (to.empty()) return to.swap(from);
  for (; !from.empty(); from.pop_front()) to.push_back(from.front());
}

// Moves the fewer entries, and keeps no order.
void merge(Finalizers::Entries& to, Finalizers::Entries& from) {
  if (to.size() < from.size()) to.swap(from);
  append(to, from);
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

std::optional<Finalizers::Entry> Finalizers::take_any() {
  if (due_count() == 0) return std::nullopt;
  const std::scoped_lock lock{mutex_};
  return take_first(due_.empty() ? postponed_ : due_);
}

std::optional<Finalizers::Entry> Finalizers::take_due(
    FunctionRef<bool(tenure_finalizer)> postpones) {
  const std::scoped_lock lock{mutex_};
  for (; !due_.empty() && postpones(due_.front().finalizer); due_.pop_front()) {
    postponed_.push_back(due_.front());
  }
  return take_first(due_);
}

std::optional<Finalizers::Entry> Finalizers::take_postponed() {
  const std::scoped_lock lock{mutex_};
  return take_first(postponed_);
}

std::optional<Finalizers::Entry> Finalizers::take_first(Entries& entries) {
  std::optional<Entry> entry;
  if (!entries.empty()) {
    entry = entries.front();
    entries.pop_front();
    due_bytes_.store(due_bytes() - due_bytes() / due_count(), std::memory_order_relaxed);
    due_count_.store(due_count() - 1);
  }
  postponed_count_.store(postponed_.size(), std::memory_order_relaxed);
  return entry;
}

Finalizers::Entries Finalizers::take(Generation oldest) {
  Entries taken;
  const std::scoped_lock lock{mutex_};
  merge(taken, young_);
  if (oldest == Generation::old) merge(taken, old_);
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
  merge(young_, young);
  merge(old_, old);
}

void Finalizers::make_due(Entries entries, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  append(due_, entries);  // In order, so that a round reaches those that were due at its start.
  due_count_.store(due_.size() + postponed_.size());
  due_bytes_.store(due_bytes() + bytes, std::memory_order_relaxed);
}

}  // namespace tenure::gc
