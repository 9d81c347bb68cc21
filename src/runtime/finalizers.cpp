#include "runtime/finalizers.hpp"

#include <utility>

namespace tenure::gc {
namespace {

// How many are judged under the lock at a time.
constexpr std::size_t judged_at_once = 256;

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
  Batch& batch = batches_.own();
  const std::scoped_lock lock{batch.mutex};
  batch.entries.push_back(entry);
}

void Finalizers::gather_new() {
  for (Batch& batch : batches_) {
    std::unique_lock own_lock{batch.mutex};
    const List<Entry> entries = std::move(batch.entries);
    own_lock.unlock();
    if (entries.empty()) continue;
    const std::scoped_lock lock{mutex_};
    young_.insert(young_.end(), entries.begin(), entries.end());
  }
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
  gather_new();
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

// An entry that is not yet among the old was added after the marking began, so its object is alive.
void Finalizers::begin_old_review() {
  const std::scoped_lock lock{mutex_};
  unjudged_old_.swap(old_);
}

bool Finalizers::judge_old(FunctionRef<bool(Slot)> is_dead, StopRequest should_stop) {
  while (!unjudged_old_.empty()) {
    {
      const std::scoped_lock lock{mutex_};
      for (std::size_t left = std::min(unjudged_old_.size(), judged_at_once); left > 0; --left) {
        (is_dead(unjudged_old_.front().slot()) ? dead_old_ : old_).push_back(unjudged_old_.front());
        unjudged_old_.pop_front();
      }
    }
    if (should_stop()) break;
  }
  return unjudged_old_.empty();
}

void Finalizers::end_old_review(std::size_t revived_bytes) {
  if (!dead_old_.empty()) make_due(std::exchange(dead_old_, {}), revived_bytes);
}

void Finalizers::make_due(Entries entries, std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  append(due_, entries);  // In order, so that a round reaches those that were due at its start.
  due_count_.store(due_.size() + postponed_.size());
  due_bytes_.store(due_bytes() + bytes, std::memory_order_relaxed);
}

}  // namespace tenure::gc
