#include "heap/page_allocator.hpp"

#include <algorithm>

namespace tenure::gc {
namespace {

// The rest of a node's memory is left for the kernel and for the rest of the process.
constexpr double usable_share_of_node = 0.85;

constexpr std::size_t most_opened_ahead = 64 * MiB;

}  // namespace

PageAllocator::PageAllocator(Range reservation, const Topology& topology)
    : topology_{topology}, tables_{reservation, topology.node_count()}, huge_pages_{reservation} {
  const std::size_t part = round_down(reservation.size() / topology.node_count(), huge_page_bytes);
  for (Node node = 0; node < topology.node_count(); ++node) {
    const Range range = reservation.take_front(part);
    topology.place(range, node);
    const Address first = range.begin;
    partitions_.push_back({range, first, first, first, first, first, {range.end, range.end}});
  }
}

std::optional<Extent> PageAllocator::take(std::size_t bytes, Node node, std::size_t commit_limit) {
  // If every node is full, the kernel is left to find the memory.
  for (const bool needs_room : {true, false}) {
    for (const Node candidate : topology_.nearest_first(node)) {
      Partition& partition = partitions_[candidate];
      const std::size_t room = scale(topology_.memory_bytes(candidate), usable_share_of_node);
      if (needs_room && partition.taken_bytes + bytes > room) continue;
      const std::optional<Range> range = take_from(partition, bytes, commit_limit);
      if (!range) continue;
      const bool is_zeroed = dirty_.find(*range, true) == range->end;
      dirty_.set(*range);
      uncommit_down_to(round_up(commit_limit, huge_page_bytes));
      return Extent{*range, candidate, is_zeroed};
    }
  }
  return std::nullopt;
}

std::optional<Range> PageAllocator::take_from(Partition& partition, std::size_t bytes,
                                              std::size_t commit_limit) {
  std::optional<Range> run = find_cached(partition, bytes);
  if (!run) run = commit_run(partition, bytes, commit_limit);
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

std::optional<Range> PageAllocator::commit_run(Partition& partition, std::size_t bytes,
                                               std::size_t commit_limit) {
  partition.first_untaken = taken_.find({partition.first_untaken, partition.range.end}, false);
  const std::optional<Range> run =
      taken_.find_run({partition.first_untaken, partition.range.end}, bytes, false);
  if (!run) return std::nullopt;
  const Range whole{round_down(run->begin, huge_page_bytes), round_up(run->end, huge_page_bytes)};
  return commit(partition, whole, commit_limit) ? run : std::nullopt;
}

std::optional<Range> PageAllocator::take_spare(Node node, std::size_t commit_limit) {
  Partition& partition = partitions_[node];
  Range rest{round_up(partition.first_untaken, huge_page_bytes), partition.range.end};
  while (!rest.empty()) {
    const Range spare = rest.take_front(huge_page_bytes);
    if (taken_.find(spare, true) == spare.end && cached_.find(spare, true) == spare.end) {
      if (!commit(partition, spare, commit_limit)) break;
      return note_taken(partition, spare);
    }
  }
  return std::nullopt;
}

bool PageAllocator::open_up_to(Partition& partition, Address end) {
  if (!tables_.extend(node_of(partition.range.begin), {partition.range.begin, end})) return false;
  if (!make_accessible({partition.accessible_end, end})) {
    tables_.retract(node_of(partition.range.begin),
                    {partition.range.begin, partition.accessible_end});
    return false;
  }
  partition.accessible_end = end;
  partition.touched_end = std::max(partition.touched_end, end);
  return true;
}

void PageAllocator::close_unused_ends() {
  for (Partition& partition : partitions_) {
    const Range open{partition.range.begin, partition.accessible_end};
    if (open.empty()) continue;
    const std::optional<Address> last = std::max(taken_.find_last(open.begin, open.end - 1),
                                                 cached_.find_last(open.begin, open.end - 1));
    const Address end = round_down(last.value_or(open.begin), huge_page_bytes) + huge_page_bytes;
    if (end == open.end) continue;
    make_inaccessible({end, open.end});
    tables_.retract(node_of(open.begin), {open.begin, end});
    partition.accessible_end = end;
  }
}

bool PageAllocator::commit(Partition& partition, Range huge_pages, std::size_t commit_limit) {
  if (huge_pages.end > partition.accessible_end) {
    // In few steps, as each waits for other threads' page faults. But what is opened ahead counts
    // against the system's limits, and is resident at once in a process that locks its memory.
    const std::size_t room =
        saturating_subtract(commit_limit, committed_bytes_ + huge_pages.size());
    const std::size_t ahead =
        std::min({(huge_pages.begin - partition.range.begin) / 2, room / 2, most_opened_ahead});
    const Address end =
        std::min(huge_pages.end + round_down(ahead, huge_page_bytes), partition.range.end);
    const bool is_open = open_up_to(partition, end) ||
                         (end != huge_pages.end && open_up_to(partition, huge_pages.end));
    if (!is_open) return false;
  }
  for (Address granule = huge_pages.begin; granule < huge_pages.end; granule += granule_bytes) {
    if (!taken_.test(granule) && cached_.claim<Sharing::exclusive>(granule)) {
      committed_bytes_ += granule_bytes;
    }
  }
  note_cached(partition, huge_pages.begin);
  allow_huge_pages(huge_pages);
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

void PageAllocator::vacate(Range gap, Generation generation) {
  const auto own = static_cast<std::size_t>(generation);
  vacant_[1 - own].clear(gap);
  for (Address at = gap.begin; at < gap.end; at += vacancy_bytes) {
    if (!hollow_.test(at)) vacant_[own].set(at);
  }
  Address& first = partitions_[node_of(gap.begin)].first_vacant[own];
  first = std::min(first, gap.begin);
}

void PageAllocator::reoccupy(Range page) {
  for (SideBitmap<vacancy_bytes>& vacant : vacant_) vacant.clear(page);
  const std::size_t returned_bytes = hollow_.count(page) * vacancy_bytes;
  if (returned_bytes == 0) return;
  committed_bytes_ += returned_bytes;
  hollow_.clear(page);
  allow_huge_pages(page);
}

void PageAllocator::allow_huge_pages(Range range) {
  for (Address at = round_down(range.begin, huge_page_bytes); at < range.end;
       at += huge_page_bytes) {
    const Range whole = Range::sized(at, huge_page_bytes);
    const std::size_t granules = taken_.count(whole) + cached_.count(whole);
    if (granules * granule_bytes == whole.size() && hollow_.find(whole, true) == whole.end) {
      huge_pages_.allow(at);
    }
  }
}

// Few requests can use the gaps of old pages, and any can use free memory. Of that, whole huge
// pages go first, so that the rest stay whole. The gaps of young pages are about to be used.
void PageAllocator::uncommit_down_to(std::size_t bytes) {
  // A system page may be larger than a granule, and only whole ones can be given back.
  const std::size_t least = std::max(granule_bytes, system_page_bytes());
  for (Partition& partition : partitions_) uncommit_vacant(partition, bytes, Generation::old);
  for (const std::size_t unit : {huge_page_bytes, least}) {
    for (const Partition& partition : partitions_) uncommit_cached(partition, bytes, unit);
  }
  for (Partition& partition : partitions_) uncommit_vacant(partition, bytes, Generation::young);
}

// From the highest address down.
void PageAllocator::uncommit_cached(const Partition& partition, std::size_t bytes,
                                    std::size_t unit) {
  Address end = partition.accessible_end;
  while (committed_bytes_ > bytes && end > partition.range.begin) {
    const std::optional<Address> last = cached_.find_last(partition.range.begin, end - 1);
    if (!last) return;
    const std::size_t excess = round_up(committed_bytes_ - bytes, unit);
    Range run{*last, round_down(*last + granule_bytes, unit)};
    while (run.begin + excess > run.end && run.begin > partition.range.begin &&
           cached_.test(run.begin - granule_bytes)) {
      run.begin -= granule_bytes;
    }
    end = run.begin;
    run.begin = round_up(run.begin, unit);
    if (run.begin >= run.end || !uncommit(run)) continue;
    cached_.clear(run);
    dirty_.clear(run);
  }
}

void PageAllocator::uncommit_vacant(Partition& partition, std::size_t bytes,
                                    Generation generation) {
  SideBitmap<vacancy_bytes>& vacant = vacant_[static_cast<std::size_t>(generation)];
  Address& first = partition.first_vacant[static_cast<std::size_t>(generation)];
  const Address end = partition.accessible_end;
  while (committed_bytes_ > bytes && first < end) {
    const Address begin = vacant.find({first, end}, true);
    first = vacant.find({begin, end}, false);
    const Range run{begin, first};
    if (run.empty() || !uncommit(run)) continue;
    vacant.clear(run);
    hollow_.set(run);
  }
}

bool PageAllocator::uncommit(Range range) {
  huge_pages_.avoid_at_ends_of(range);
  if (!release_memory(range)) return false;
  committed_bytes_ -= range.size();
  return true;
}

void PageAllocator::release_tables() {
  for (Node node = 0; node < partitions_.size(); ++node) {
    for (Range rest = touched(node); !rest.empty();) {
      const Address begin = taken_.find(rest, false);
      const Address end = cached_.find({begin, taken_.find({begin, rest.end}, true)}, true);
      if (begin < end) tables_.release({begin, end});
      rest.begin = cached_.find({end, rest.end}, false);
    }
  }
}

}  // namespace tenure::gc
