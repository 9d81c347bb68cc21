#include "runtime/finalizers.hpp"

#include <utility>

namespace tenure::gc {
namespace {

void append(Finalizers::Entries& to, Finalizers::Entries& from) {
  if (to.size() < from.size()) to.swap(from);
  for (; !from.empty(); from.pop_front()) to.push_back(from.front());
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
  due_.pop_front();
  due_count_.store(due_.size());
  return entry;
}

void Finalizers::make_all_due() { make_due(take(Generation::old)); }

Finalizers::Entries Finalizers::take(Generation oldest) {
  Entries taken;
  const std::scoped_lock lock{mutex_};
  append(taken, young_);
  if (oldest == Generation::old) append(taken, old_);
  return taken;
}

void Finalizers::put_back(Entries entries, const PageHeap& heap) {
  Entries old =
      extract_if(entries, [&](Slot slot) { return !heap.is_young(slot.load().object()); });
  const std::scoped_lock lock{mutex_};
  append(young_, entries);
  append(old_, old);
}

void Finalizers::make_due(Entries entries) {
  const std::scoped_lock lock{mutex_};
  append(due_, entries);
  due_count_.store(due_.size());
}

}  // namespace tenure::gc
