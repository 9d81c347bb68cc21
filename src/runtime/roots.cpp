#include "runtime/roots.hpp"

#include <algorithm>
#include <array>

#include "runtime/block_scan.hpp"
#include "runtime/candidates.hpp"
#include "runtime/mutator.hpp"

namespace tenure::gc {
namespace {

// Waking a worker takes about as long as reading this many.
constexpr std::size_t stacks_per_worker = 64;

template <class Entries, class Matches>
bool erase_last(Entries& entries, Matches matches) {
  const auto found = std::find_if(entries.rbegin(), entries.rend(), matches);
  if (found == entries.rend()) return false;
  entries.erase(std::prev(found.base()));
  shrink_if_sparse(entries);
  return true;
}

}  // namespace

void find_candidates(Range memory, Range heap, CandidateSink sink) {
  std::array<Address, 512> found;
  std::size_t count = 0;
  for (Address at = round_up(memory.begin, word_bytes); at + word_bytes <= memory.end;
       at += word_bytes) {
    for_each_candidate(peek(at), heap, [&](Address address) { found[count++] = address; });
    if (count + 3 > found.size()) sink({found.data(), std::exchange(count, 0)});
  }
  if (count != 0) sink({found.data(), count});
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

Roots::~Roots() {
  const std::scoped_lock lock{ScannedBlocks::of_process()};
  empty_block_slots(ScannedBlocks::of_process(), heap_.range());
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
  shrink_if_sparse(fibers_);
}

void Roots::add_lost_stacks(std::span<const Address> words) {
  const std::scoped_lock lock{mutex_};
  lost_stacks_.insert(lost_stacks_.end(), words.begin(), words.end());
}

void Roots::pin(Object object) {
  const std::scoped_lock lock{mutex_};
  ++pin_counts_[object.payload()];
  has_ever_pinned_ = true;
}

bool Roots::unpin(Object object) {
  const std::scoped_lock lock{mutex_};
  const auto found = pin_counts_.find(object.payload());
  if (found == pin_counts_.end()) return false;
  if (--found->second == 0) pin_counts_.erase(found);
  shrink_if_sparse(pin_counts_);
  return true;
}

void PreciseRoots::for_each_run(FunctionRef<void(Range, Kind)> visit) {
  for (const Range cells : cells_->slots()) visit(cells, Kind::cell);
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
  for (const auto& [callback, context] : roots_.callbacks_) callback(&visitor, context);
  const std::uintptr_t colours = stopped.barrier_state().colours.store_good();
  const auto report = [&](tenure_value& value) {
    if (!heap_.contains(Object::with_payload(value).start())) return;
    precise_.reported_.emplace_back(Object::with_payload(value), colours);
    reported_from_.push_back(&value);
  };
  for (const std::span<tenure_value> run : visitor.runs) {
    for (tenure_value& value : run) {
      if (!tenure_is_immediate(value)) report(value);
    }
  }
  for (const std::span<tenure_value> run : visitor.pointer_runs) std::ranges::for_each(run, report);
}

void RootScan::update_reported() const {
  for (std::size_t index = 0; index < reported_from_.size(); ++index) {
    *reported_from_[index] = reported()[index].object().payload();
  }
}

void RootScan::find_in_stacks(CandidateSink sink) const { search_stacks(heap_, sink); }

void RootScan::search_stacks(Range wanted, CandidateSink sink) const {
  const auto search = [&](Range memory) { find_candidates(memory, wanted, sink); };
  const std::span<Mutator* const> mutators = stopped_.mutators();
  const auto workers = static_cast<unsigned>(
      std::min<std::size_t>(1 + mutators.size() / stacks_per_worker, roots_.scanning_workers_));
  roots_.workers_.for_each_index(workers, mutators.size(),
                                 [&](std::size_t index) { mutators[index]->scan_stack(search); });
  for (const CallStack* fiber : roots_.fibers_) fiber->scan(search);
  search(Range::sized(address_of(roots_.lost_stacks_.data()),
                      roots_.lost_stacks_.size() * word_bytes));
}

void RootScan::find_in_ranges(CandidateSink sink) const {
  for (const Range range : roots_.ranges_) find_candidates(range, heap_, sink);
}

void RootScan::find_in_globals(CandidateSink sink) const { roots_.globals_.find(oldest_, sink); }

void RootScan::find_pins(CandidateSink sink) const {
  for (const auto& [payload, count] : roots_.pin_counts_) sink({&payload, 1});
}

void RootScan::find_all(CandidateSink sink) const {
  find_in_stacks(sink);
  find_in_ranges(sink);
  find_in_globals(sink);
  find_pins(sink);
}

std::size_t RootScan::bytes_if_widened() const {
  return roots_.globals_.leading_bytes() + ScannedBlocks::of_process().bytes();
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
  const Instant start = Clock::now();
  const auto search = [&](Range wanted, CandidateSink sink) { search_stacks(wanted, sink); };
  const std::uintptr_t stale = stopped_.barrier_state().colours.load_bad();
  BlockSlots slots = scan_blocks(*blocks, {roots_.heap_, coverage, search, heal, stale});
  if (coverage != Coverage::all) time_in_blocks_ += Clock::now() - start;
  return slots;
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
