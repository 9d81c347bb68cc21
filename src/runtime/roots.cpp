#include "runtime/roots.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "runtime/block_scan.hpp"
#include "runtime/candidates.hpp"
#include "runtime/mutator.hpp"

namespace tenure::gc {
namespace {

// Waking a worker takes about as long as resolving this many, as most walk a part of a page.
constexpr std::size_t candidates_per_worker = 256;

// Returns false if there was none to take.
template <class Counts>
bool count_down(Counts& counts, const typename Counts::key_type& key) {
  const auto found = counts.find(key);
  if (found == counts.end()) return false;
  if (--found->second == 0) counts.erase(found);
  shrink_if_sparse(counts);
  return true;
}

// Replaces the candidates by the starts of their holders, in order, and then by zeros.
void resolve_in_place(std::span<Address> candidates, PageHeap& heap) {
  std::ranges::sort(candidates);
  std::size_t found = 0;
  Range last;
  for (const Address address : candidates) {
    if (const Object object = last.contains(address) ? Object{} : heap.object_at(address)) {
      candidates[found++] = object.start();
      last = object.extent();
    }
  }
  std::ranges::fill(candidates.subspan(found), 0);
}

// Groups them into `count` equal stretches of addresses, and returns where each group ends.
List<std::size_t> group_by_address(List<Address>& candidates, std::size_t count) {
  const auto [lowest, highest] = std::ranges::minmax(candidates);
  const auto shift = std::bit_width((highest - lowest) / count);
  const auto group_of = [shift, base = lowest](Address at) { return (at - base) >> shift; };
  List<std::size_t> ends(count);
  for (const Address address : candidates) ++ends[group_of(address)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  List<Address> grouped(candidates.size());
  for (const Address address : candidates) grouped[ends[group_of(address)]++] = address;
  candidates.swap(grouped);
  return ends;
}

}  // namespace

void find_candidates(Range memory, Range heap, CandidateSink sink) {
  std::array<Address, 512> found;
  std::size_t count = 0;
  for_each_word(memory, [&](Address word) {
    for_each_candidate(word, heap, [&](Address address) { found[count++] = address; });
    if (count + 3 > found.size()) sink({found.data(), std::exchange(count, 0)});
  });
  if (count != 0) sink({found.data(), count});
}

List<Object> objects_at(List<Address> candidates, PageHeap& heap, Workers& workers,
                        unsigned count) {
  count = static_cast<unsigned>(
      std::min<std::size_t>(count, candidates.size() / candidates_per_worker));
  if (count <= 1) {
    resolve_in_place(candidates, heap);
  } else {
    const List<std::size_t> ends = group_by_address(candidates, std::size_t{64} * count);
    workers.for_each_index(count, ends.size(), [&](std::size_t group) {
      const std::size_t begin = group == 0 ? 0 : ends[group - 1];
      resolve_in_place(std::span{candidates}.subspan(begin, ends[group] - begin), heap);
    });
  }
  List<Object> objects;
  for (const Address start : candidates) {
    // An object may reach into several groups.
    if (start != 0 && (objects.empty() || objects.back().start() != start)) {
      objects.push_back(Object::starting_at(start));
    }
  }
  return objects;
}

Roots::~Roots() {
  const std::scoped_lock lock{ScannedBlocks::of_process()};
  empty_block_slots(ScannedBlocks::of_process(), heap_.range());
}

void Roots::add_range(Range range) {
  const std::scoped_lock lock{mutex_};
  ranges_[range.begin].push_back(range);
}

bool Roots::remove_range(Address start) {
  const std::scoped_lock lock{mutex_};
  const auto found = ranges_.find(start);
  if (found == ranges_.end() || found->second.empty()) return false;
  found->second.pop_back();
  if (found->second.empty()) ranges_.erase(found);
  shrink_if_sparse(ranges_);
  return true;
}

void Roots::add_callback(tenure_root_callback callback, void* context) {
  const std::scoped_lock lock{mutex_};
  ++callback_counts_[{callback, context}];
}

bool Roots::remove_callback(tenure_root_callback callback, void* context) {
  const std::scoped_lock lock{mutex_};
  return count_down(callback_counts_, {callback, context});
}

void Roots::add_fiber(const CallStack& stack) {
  const std::scoped_lock lock{mutex_};
  if (fibers_.size() == fibers_.capacity()) fibers_.reserve(2 * fibers_.size() + 1);
  fiber_places_.emplace(&stack, fibers_.size());
  fibers_.push_back(&stack);
}

void Roots::remove_fiber(const CallStack& stack) {
  const std::scoped_lock lock{mutex_};
  const std::size_t place = fiber_places_.at(&stack);
  fibers_[place] = fibers_.back();
  fiber_places_[fibers_.back()] = place;
  fibers_.pop_back();
  fiber_places_.erase(&stack);
  shrink_if_sparse(fibers_);
  shrink_if_sparse(fiber_places_);
}

std::size_t Roots::fiber_count() {
  const std::scoped_lock lock{mutex_};
  return fibers_.size();
}

void Roots::add_lost_stacks(std::span<const Address> words) {
  const std::scoped_lock lock{mutex_};
  lost_stacks_.insert(lost_stacks_.end(), words.begin(), words.end());
}

void Roots::pin(Object object) {
  const std::scoped_lock lock{mutex_};
  ++pin_counts_[object.payload()];
}

bool Roots::unpin(Object object) {
  const std::scoped_lock lock{mutex_};
  return count_down(pin_counts_, object.payload());
}

void PreciseRoots::for_each_run(FunctionRef<void(Range, Kind)> visit) {
  visit_with(cells_->slots(), visit);
}

void PreciseRoots::for_each_due_run(const PageHeap& heap, FunctionRef<void(Range, Kind)> visit) {
  const auto may_be_collected = [&](Object object) {
    const PageState state = heap.state_of(object);
    return state.is_young() || state.role() != PageState::Role::none;
  };
  visit_with(cells_->due_slots(may_be_collected), visit);
}

void PreciseRoots::visit_with(std::span<const Range> cells, FunctionRef<void(Range, Kind)> visit) {
  for (const Range run : cells) visit(run, Kind::cell);
  visit(Range::sized(address_of(reported_.data()), reported_.size() * word_bytes), Kind::reported);
  finalizers_->for_each_due(
      [&](Slot slot) { visit(Range::sized(slot.address(), word_bytes), Kind::due); });
}

RootScan::RootScan(Roots& roots, const WorldStopped& stopped, Generation oldest)
    : roots_{roots},
      stopped_{stopped},
      oldest_{oldest},
      heap_{roots.heap_.range()},
      lock_{roots.mutex_},
      precise_{roots.cells(), roots.finalizers_} {
  tenure_root_visitor visitor;
  for (const auto& [callback, count] : roots_.callback_counts_)
    callback.first(&visitor, callback.second);
  const std::uintptr_t colours = stopped.barrier_state().colours.store_good();
  for (const auto& [words, tagging] : visitor.runs) {
    for (std::uint64_t& word : words) {
      const Object place = Object::with_payload(word & tagging.address_mask);
      if ((word & tagging.tag_mask) != tagging.tag || !heap_.contains(place.start())) continue;
      precise_.reported_.emplace_back(place, colours);
      reported_from_.push_back({&word, word & ~tagging.address_mask});
    }
  }
}

void RootScan::update_reported() const {
  for (std::size_t index = 0; index < reported_from_.size(); ++index) {
    const auto [word, tag_bits] = reported_from_[index];
    *word = reported()[index].object().payload() | tag_bits;
  }
}

Stacks RootScan::stacks() const {
  return {stopped_.mutators(), roots_.fibers_, roots_.workers_, roots_.scanning_workers_};
}

void RootScan::find_in_stacks(CandidateSink sink) const { search_stacks(heap_, sink); }

void RootScan::search_stacks(Range wanted, CandidateSink sink) const {
  search_live_stacks(wanted, sink);
  search_lost_stacks(wanted, sink);
}

void RootScan::search_live_stacks(Range wanted, CandidateSink sink) const {
  const Stacks all = stacks();
  all.for_each([&](std::size_t index) {
    all.scan(index, [&](Range memory) { find_candidates(memory, wanted, sink); });
  });
}

void RootScan::search_lost_stacks(Range wanted, CandidateSink sink) const {
  const List<Address>& words = roots_.lost_stacks_;
  find_candidates(Range::sized(address_of(words.data()), words.size() * word_bytes), wanted, sink);
}

void RootScan::find_in_ranges(CandidateSink sink) const {
  for (const auto& [start, ranges] : roots_.ranges_) {
    for (const Range range : ranges) find_candidates(range, heap_, sink);
  }
}

void RootScan::find_in_globals(CandidateSink sink) const { roots_.globals_.find(oldest_, sink); }

void RootScan::find_pins(CandidateSink sink) const {
  List<Address> pinned;
  pinned.reserve(roots_.pin_counts_.size());
  for (const auto& [payload, count] : roots_.pin_counts_) pinned.push_back(payload);
  sink(pinned);
}

void RootScan::find_all(CandidateSink sink) const {
  search_live_stacks(heap_, sink);
  find_outside_stacks(sink);
}

void RootScan::find_outside_stacks(CandidateSink sink) const {
  search_lost_stacks(heap_, sink);
  find_in_ranges(sink);
  find_in_globals(sink);
  find_pins(sink);
}

// With none, it takes no lock. A block that appears during the pause is made by a thread that has
// no pointers into this heap.
const ScannedBlocks* RootScan::locked_blocks() {
  if (ScannedBlocks::of_process().bytes() == 0) return nullptr;
  if (!blocks_lock_) blocks_lock_.lock();
  return blocks_lock_.mutex();
}

BlockSlots RootScan::read_blocks(Coverage coverage, FunctionRef<void(Slot, StoredRef)> heal) {
  const ScannedBlocks* blocks = locked_blocks();
  if (blocks == nullptr) return {};
  const auto search = [&](Range wanted, CandidateSink sink) { search_stacks(wanted, sink); };
  const std::uintptr_t stale = stopped_.barrier_state().colours.load_bad();
  return scan_blocks(*blocks, {roots_.heap_, coverage, search, heal, stale});
}

void RootScan::find_in_blocks(CandidateSink sink) {
  if (const ScannedBlocks* blocks = locked_blocks()) find_block_candidates(*blocks, heap_, sink);
}

List<Address> RootScan::candidates(Search search) const {
  List<Address> all;
  all.reserve(roots_.expected_candidates_);  // Growing it would be much of a long pause.
  std::mutex mutex;
  (this->*search)([&](std::span<const Address> found) {
    const std::scoped_lock lock{mutex};
    all.insert(all.end(), found.begin(), found.end());
  });
  roots_.expected_candidates_ = all.size() + all.size() / 8;
  return all;
}

}  // namespace tenure::gc
