#include "runtime/roots.hpp"

#include <algorithm>

#include "runtime/mutator.hpp"

namespace tenure::gc {
namespace {

template <class Entries, class Matches>
bool erase_last(Entries& entries, Matches matches) {
  const auto found = std::find_if(entries.rbegin(), entries.rend(), matches);
  if (found == entries.rend()) return false;
  entries.erase(std::prev(found.base()));
  return true;
}

}  // namespace

void find_candidates(Range memory, Range heap, List<Address>& candidates) {
  for (Address at = round_up(memory.begin, word_bytes); at + word_bytes <= memory.end;
       at += word_bytes) {
    const Address word = peek(at);
    // A compiler may keep only the end of an object, or only the word that it will store.
    if (heap.contains(word)) candidates.push_back(word);
    if (heap.contains(word - 1)) candidates.push_back(word - 1);
    if (heap.contains(word >> colour::width)) candidates.push_back(word >> colour::width);
  }
}

List<Object> objects_at(List<Address> candidates, PageHeap& heap) {
  std::ranges::sort(candidates);
  List<Object> objects;
  Range last;
  for (const Address address : candidates) {
    const Page* page = last.contains(address) ? nullptr : heap.page_at(address);
    if (const Object object = page != nullptr ? heap.object_in(*page, address) : Object{}) {
      objects.push_back(object);
      last = object.extent();
    }
  }
  return objects;
}

void Roots::add_range(Range range) {
  const std::scoped_lock lock{mutex_};
  ranges_.push_back(range);
}

bool Roots::remove_range(Address start) {
  const std::scoped_lock lock{mutex_};
  return erase_last(ranges_, [&](Range range) { return range.begin == start; });
}

void Roots::add_callback(tenure_root_callback callback, void* context) {
  const std::scoped_lock lock{mutex_};
  callbacks_.emplace_back(callback, context);
}

bool Roots::remove_callback(tenure_root_callback callback, void* context) {
  const std::scoped_lock lock{mutex_};
  return erase_last(callbacks_, [&](Callback known) {
    return known == Callback{callback, context};
  });
}

void Roots::add_fiber(const CallStack& stack) {
  const std::scoped_lock lock{mutex_};
  fibers_.insert(&stack);
}

void Roots::remove_fiber(const CallStack& stack) {
  const std::scoped_lock lock{mutex_};
  fibers_.erase(&stack);
}

void Roots::pin(Object object) {
  const std::scoped_lock lock{mutex_};
  ++pin_counts_[object.payload()];
}

bool Roots::unpin(Object object) {
  const std::scoped_lock lock{mutex_};
  const auto found = pin_counts_.find(object.payload());
  if (found == pin_counts_.end()) return false;
  if (--found->second == 0) pin_counts_.erase(found);
  return true;
}

RootScan::RootScan(Roots& roots, const WorldStopped& stopped, Range heap)
    : roots_{roots}, stopped_{stopped}, heap_{heap}, lock_{roots.mutex_} {
  tenure_root_visitor visitor;
  for (const auto& [callback, context] : roots_.callbacks_) callback(&visitor, context);
  const std::uintptr_t colours = stopped.barrier_state().colours.store_good();
  for (const std::span<tenure_value> run : visitor.runs) {
    for (tenure_value& value : run) {
      if (tenure_is_immediate(value) || !heap.contains(value)) continue;
      reported_.emplace_back(Object::with_payload(value), colours);
      reported_from_.push_back(&value);
    }
  }
}

void RootScan::update_reported() const {
  for (std::size_t index = 0; index < reported_.size(); ++index) {
    *reported_from_[index] = reported_[index].object().payload();
  }
}

void RootScan::find_in_stacks(List<Address>& candidates) const {
  const auto search = [&](Range memory) { find_candidates(memory, heap_, candidates); };
  for (const Mutator* mutator : stopped_.mutators()) mutator->scan_stack(search);
  for (const CallStack* fiber : roots_.fibers_) fiber->scan(search);
}

void RootScan::find_in_ranges(List<Address>& candidates) const {
  for (const Range range : roots_.ranges_) find_candidates(range, heap_, candidates);
}

void RootScan::find_pins(List<Address>& candidates) const {
  for (const auto& [payload, count] : roots_.pin_counts_) candidates.push_back(payload);
}

List<Address> RootScan::candidates() const {
  List<Address> all;
  find_in_stacks(all);
  find_in_ranges(all);
  find_pins(all);
  return all;
}

}  // namespace tenure::gc
