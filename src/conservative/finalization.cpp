#include "conservative/finalization.hpp"

#include <algorithm>
#include <utility>

#include "platform/stack.hpp"

namespace tenure::conservative {
namespace {

void reach_all_but_self(Scanner& scanner, const Cell& object) {
  for (Address at = object.start; at < object.range().end; at += word_bytes) {
    if (const Address word = peek(at); !object.range().contains(word)) scanner.reach(word);
  }
}

}  // namespace

Finalizer Finalization::exchange(Address object, const Finalizer& finalizer) {
  if (finalizer.function != nullptr) reserve::require_ample();
  const std::scoped_lock lock{mutex_};
  if (finalizer.function != nullptr) return std::exchange(waiting_[object], finalizer);
  const auto entry = waiting_.extract(object);
  return entry ? entry.mapped() : Finalizer{};
}

std::optional<Finalization::Due> Finalization::take_due() {
  const std::scoped_lock lock{mutex_};
  if (due_.empty()) return std::nullopt;
  const Due first = due_.front();
  due_.pop_front();
  due_count_.store(due_.size(), std::memory_order_relaxed);
  return first;
}

std::size_t Finalization::size() {
  const std::scoped_lock lock{mutex_};
  return waiting_.size() + due_.size();
}

void Finalization::push_roots(Scanner& scanner) const {
  for (const auto& [object, finalizer] : waiting_) scanner.reach(address_of(finalizer.data));
  for (const Due& due : due_) {
    scanner.reach(due.object);
    scanner.reach(address_of(due.finalizer.data));
  }
}

void Finalization::review(CellTable& cells, Trace trace) {
  List<Due> dead;
  for (const auto& [object, finalizer] : waiting_) {
    if (cells.is_dead(object)) dead.push_back({object, finalizer});
  }
  // The program has freed these, against the rules.
  std::erase_if(dead, [&](const Due& entry) {
    return !cells.object_at(entry.object) && waiting_.erase(entry.object) != 0;
  });
  if (dead.empty()) return;

  // Whatever an ordered finalizer may use waits for a later collection.
  trace([&](Scanner& scanner) {
    for (const auto& [object, finalizer] : dead) {
      if (finalizer.order == Order::none) continue;
      const Cell cell = cells.object_at(object);
      if (finalizer.order == Order::ignores_self && scanner.has_pointers(cell)) {
        reach_all_but_self(scanner, cell);
      } else {
        scanner.queue_contents(cell);
      }
    }
  });
  for (const bool are_last : {false, true}) {
    const std::size_t due_before = due_.size();
    for (const Due& entry : dead) {
      if ((entry.finalizer.order == Order::last) != are_last || !cells.is_dead(entry.object))
        continue;
      due_.push_back(entry);
      waiting_.erase(entry.object);
    }
    trace([&](Scanner& scanner) {
      for (std::size_t index = due_before; index < due_.size(); ++index)
        scanner.reach(due_[index].object);
    });
  }
  due_count_.store(due_.size(), std::memory_order_relaxed);
  if (reserve::is_ample()) shrink_if_sparse(waiting_);
}

}  // namespace tenure::conservative
