#include "heap/page_allocator.hpp"

#include <algorithm>

namespace tenure::gc {
namespace {

// The rest of a node's memory is left for the kernel and for the rest of the process.
constexpr double usable_share_of_node = 0.85;

constexpr std::size_t most_opened_ahead = 64 * MiB;

}  // namespace

PageAllocator::PageAllocator(Range reservation, const Topology& topology)
    : topology_{topology}, taken_{reservation}, cached_{reservation}, dirty_{reservation} {
  // First-touch faults are a large share of a short run. The first huge page is left out, so that
  // a heap that is barely used stays small.
  prefer_huge_pages({reservation.begin + huge_page_bytes, reservation.end});
  const std::size_t part = round_down(reservation.size() / topology.node_count(), huge_page_bytes);
  for (Node node = 0; node < topology.node_count(); ++node) {
    const Range range = reservation.take_front(part);
    topology.place(range, node);
    partitions_.push_back({range, range.begin, range.begin, range.begin, range.begin});
  }
}

std::optional<Extent> PageAllocator::take(std::size_t bytes, Node node, std::size_t commit_limit) {
  // If every node is full, the kernel is left to find the memory.
  for (const bool needs_room : {true, false}) {
    for (const Node candidate : topology_.nearest_first(node)) {
      Partition& partition = partitions_[candidate];
      const std::size_t room = scale(topology_.memory_bytes(candidate), usable_share_of_node);
      if (needs_room && partition.taken_bytes + bytes > room) continue;
      const std::optional<Range> range = take_from(partition, bytes);
      if (!range) continue;
      const bool is_zeroed = dirty_.find(*range, true) == range->end;
      dirty_.set(*range);
      uncommit_down_to(round_up(commit_limit, huge_page_bytes));
      return Extent{*range, candidate, is_zeroed};
    }
  }
  return std::nullopt;
}

std::optional<Range> PageAllocator::take_from(Partition& partition, std::size_t bytes) {
  std::optional<Range> run = find_cached(partition, bytes);
  if (!run) run = commit_run(partition, bytes);
  if (!run) return std::nullopt;
  return note_taken(partition, *run);
}

Range PageAllocator::note_taken(Partition& partition, Range range) {
  cached_.clear(range);
  taken_.set(range);
  partition.taken_bytes += range.size();
  return range;
}

std::optional<Range> PageAllocator::find_cached(Partition& partition, std::size_t bytes) {
  const Address end = partition.accessible_end;
  partition.first_cached = cached_.find({partition.first_cached, end}, true);
  if (bytes < small_page_bytes) return cached_.find_run({partition.first_cached, end}, bytes, true);
  const std::optional<Range> page =
      cached_.find_run({partition.first_cached_page, end}, small_page_bytes, true);
  partition.first_cached_page = page ? page->begin : end;
  return cached_.find_run({partition.first_cached_page, end}, bytes, true);
}

std::optional<Range> PageAllocator::commit_run(Partition& partition, std::size_t bytes) {
  partition.first_untaken = taken_.find({partition.first_untaken, partition.range.end}, false);
  const std::optional<Range> run =
      taken_.find_run({partition.first_untaken, partition.range.end}, bytes, false);
  if (!run) return std::nullopt;
  const Range whole{round_down(run->begin, huge_page_bytes), round_up(run->end, huge_page_bytes)};
  return commit(partition, whole) ? run : std::nullopt;
}

std::optional<Range> PageAllocator::take_spare(Node node) {
  Partition& partition = partitions_[node];
  Range rest{round_up(partition.first_untaken, huge_page_bytes), partition.range.end};
  while (!rest.empty()) {
    const Range spare = rest.take_front(huge_page_bytes);
    if (taken_.find(spare, true) == spare.end && cached_.find(spare, true) == spare.end) {
      if (!commit(partition, spare)) break;
      return note_taken(partition, spare);
    }
  }
  return std::nullopt;
}

bool PageAllocator::commit(Partition& partition, Range huge_pages) {
  if (huge_pages.end > partition.accessible_end) {
    // In few steps, as each waits for other threads' page faults.
    const std::size_t step = std::min(huge_pages.begin - partition.range.begin, most_opened_ahead);
    const Address end = std::min(huge_pages.end + step, partition.range.end);
    if (!make_accessible({partition.accessible_end, end})) return false;
    partition.accessible_end = end;
  }
  for (Address granule = huge_pages.begin; granule < huge_pages.end; granule += granule_bytes) {
    if (!taken_.test(granule) && cached_.claim<Sharing::exclusive>(granule)) {
      committed_bytes_ += granule_bytes;
    }
  }
  note_cached(partition, huge_pages.begin);
  return true;
}

void PageAllocator::give_back(Range range) {
  Partition& partition = partitions_[node_of(range.begin)];
  taken_.clear(range);
  cached_.set(range);
  partition.taken_bytes -= range.size();
  partition.first_untaken = std::min(partition.first_untaken, range.begin);
  note_cached(partition, range.begin);
}

void PageAllocator::note_cached(Partition& partition, Address address) {
  partition.first_cached = std::min(partition.first_cached, address);
  // The new memory may complete a run that starts just below it.
  const Address run_start = std::max(partition.range.begin, address - small_page_bytes);
  partition.first_cached_page = std::min(partition.first_cached_page, run_start);
}

void PageAllocator::uncommit_down_to(std::size_t bytes) {
  // A system page may be larger than a granule, and only whole ones can be given back.
  const std::size_t unit = std::max(granule_bytes, system_page_bytes());
  for (const Partition& partition : partitions_) {
    Address end = partition.accessible_end;
    while (committed_bytes_ > bytes && end > partition.range.begin) {
      const std::optional<Address> last = cached_.find_last(partition.range.begin, end - 1);
      if (!last) break;
      const std::size_t excess = round_up(committed_bytes_ - bytes, unit);
      Range run = Range::sized(*last, granule_bytes);
      while (run.size() < excess && run.begin > partition.range.begin &&
             cached_.test(run.begin - granule_bytes)) {
        run.begin -= granule_bytes;
      }
      end = run.begin;
      run = {round_up(run.begin, unit), round_down(run.end, unit)};
      if (run.begin >= run.end) continue;
      release_memory(run);
      cached_.clear(run);
      dirty_.clear(run);
      committed_bytes_ -= run.size();
    }
  }
}

void PageAllocator::for_each_uncommitted(FunctionRef<void(Range)> visit) const {
  for (Node node = 0; node < partitions_.size(); ++node) {
    for (Range rest = touched(node); !rest.empty();) {
      const Address begin = taken_.find(rest, false);
      const Address end = cached_.find({begin, taken_.find({begin, rest.end}, true)}, true);
      if (begin < end) visit({begin, end});
      rest.begin = cached_.find({end, rest.end}, false);
    }
  }
}

}  // namespace tenure::gc
