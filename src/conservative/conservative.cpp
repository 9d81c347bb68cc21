#include "conservative/conservative.hpp"

#include <algorithm>

#include "base/report.hpp"

namespace tenure::conservative {
namespace {

// Waking a worker takes about as long as tracing this.
constexpr std::size_t least_bytes_per_worker = 512 * KiB;
constexpr std::size_t pages_swept_at_once = 256;

}  // namespace

ConservativeCollector::ConservativeCollector(Runtime& runtime, Client& client)
    : parts_{runtime.collector_parts()},
      client_{client},
      heap_{runtime},
      pool_{parts_.plan.reserve_heap_bytes / cell_alignment, parts_.workers.limit()} {}

std::unique_lock<std::mutex> ConservativeCollector::take_turn() {
  const Delay::Part part{DelayCause::queue};
  return std::unique_lock{mutex_};
}

// There is only one kind of collection, so a request that it does not help has no other to try.
Reclaimed ConservativeCollector::reclaim(Rung /*rung*/, const Need& need) {
  const std::unique_lock turn = take_turn();
  if (need.is_met()) return {Rung::old};  // Another thread has collected meanwhile.
  run(need.why);
  return {Rung::thorough};
}

void ConservativeCollector::collect(Effort /*effort*/, std::string_view why) {
  const std::unique_lock turn = take_turn();
  run(why);
}

void ConservativeCollector::provoke(std::uint64_t /*count*/) {
  collect(Effort::full, cause::forced);
}

void ConservativeCollector::run(std::string_view why) {
  if (!client_.allows_collection()) return;
  client_.note(Step::start);
  workers_ = workers_wanted();
  parts_.workers.start(workers_);
  Cycle cycle{parts_.journal, Scope::full, "MarkSweep", why};
  // Gaps are most of the free memory here, and so do not count as used.
  HeapUsage& before = cycle.event().before;
  before.used_bytes = saturating_subtract(before.used_bytes, heap_.space.gap_bytes());
  LiveData live;
  client_.note(Step::before_stop);
  cycle.pause("GC Pause", [&](const WorldStopped& stopped) {
    const Instant start = Clock::now();
    client_.note(Step::after_stop);
    const List<Page*> pages = parts_.heap.all_pages();
    close_pages(stopped);
    client_.note(Step::mark_start);
    mark(stopped, pages);
    client_.note(Step::mark_end);
    judge_the_dead();
    client_.note(Step::sweep_start);
    live = sweep(pages);
    if (parts_.censuses.is_one_wanted()) parts_.censuses.hand_in(take_census());
    traced_bytes_ = live.bytes_with_slots;
    const std::size_t kept_bytes = parts_.heap.used_bytes() - heap_.space.offer_gaps();
    parts_.allowance.after_old(
        {.cost = Clock::now() - start, .live = live, .kept_bytes = kept_bytes});
    client_.note(Step::sweep_end);
    client_.note(Step::before_resume);
  });
  client_.note(Step::after_resume);
  cycle.event().after.used_bytes = live.bytes;
  cycle.event().work.traced_objects = scanned_.exchange(0);
  pool_.shrink();
  parts_.allowance.release_memory();
  cycle.finish();
  client_.note(Step::end);
}

unsigned ConservativeCollector::workers_wanted() {
  if (heap_.layouts.has_custom_procedures() && !client_.allows_workers()) return 1;
  const unsigned most = parts_.plan.parallel_workers;
  if (!parts_.plan.adapts_workers) return most;
  const bool is_first = parts_.journal.collections_begun == 0;
  const std::size_t expected = is_first ? parts_.heap.used_bytes() / 4 : traced_bytes_;
  return static_cast<unsigned>(std::clamp<std::size_t>(expected / least_bytes_per_worker, 1, most));
}

void ConservativeCollector::for_each_area(const WorldStopped& stopped,
                                          FunctionRef<void(KindId, CellArea&, bool)> visit) {
  heap_.allocator.shared_areas().for_each(
      [&](KindId kind, CellArea& area) { visit(kind, area, false); });
  for (const Mutator* mutator : stopped.mutators()) {
    if (ClientThread* thread = ClientThread::of(*mutator)) {
      thread->areas.for_each(
          [&](KindId kind, CellArea& area) { visit(kind, area, mutator->is_preempted()); });
    }
  }
}

void ConservativeCollector::close_pages(const WorldStopped& stopped) {
  heap_.space.close_all();
  for_each_area(stopped, [&](KindId kind, CellArea& area, bool is_preempted) {
    const bool must_be_zero = parts_.plan.checks.verify && heap_.layouts.kind(kind).is_zeroed;
    TENURE_CHECK(!must_be_zero || area.is_untouched(),
                 "the program wrote past the end of an object, or to a dead one");
    area.drop_reserves(heap_.cells);
    if (!is_preempted) area.drop_free_cells(heap_.cells);
  });
}

void ConservativeCollector::mark(const WorldStopped& stopped, std::span<Page* const> pages) {
  trace([&](Scanner& scanner) {
    for (const Page* page : pages) {
      const Kind& kind = heap_.layouts.kind(heap_.cells.cell_in_heap(page->range.begin).kind);
      if (!kind.is_uncollectable) {
        heap_.cells.begin_marking(page->range.begin);
        continue;
      }
      heap_.cells.keep_all(page->range.begin, [&](Range objects) {
        if (kind.has_pointers()) scanner.queue_words(objects);
      });
    }
    // Before any root, which could lead to such a cell and have its old contents scanned.
    for_each_area(stopped, [&](KindId, const CellArea& area, bool) { area.keep(heap_.cells); });
    heap_.finalization.push_roots(scanner);
    client_.push_roots(stopped, scanner);
  });
}

void ConservativeCollector::trace(FunctionRef<void(Scanner&)> push_roots) {
  {
    Scanner scanner{heap_.cells, heap_.layouts, pool_};
    push_roots(scanner);
  }
  if (!pool_.has_work()) return;
  parts_.workers.run(workers_, [&](unsigned worker) {
    Scanner scanner{heap_.cells, heap_.layouts, pool_, worker};
    scanned_.fetch_add(scanner.drain(workers_ > 1 ? Sharing::shared : Sharing::exclusive));
  });
}

void ConservativeCollector::judge_the_dead() {
  heap_.short_links.clear_dead(heap_.cells);
  heap_.finalization.review(heap_.cells, [&](FunctionRef<void(Scanner&)> push) { trace(push); });
  heap_.long_links.clear_dead(heap_.cells);
  heap_.short_links.forget_homeless(heap_.cells);
  heap_.long_links.forget_homeless(heap_.cells);
  heap_.samples.forget_the_dead(heap_.cells);
}

LiveData ConservativeCollector::sweep(std::span<Page* const> pages) {
  parts_.workers.for_each_index(
      workers_, divide_up(pages.size(), pages_swept_at_once), [&](std::size_t group) {
        const std::span rest = pages.subspan(group * pages_swept_at_once);
        for (Page* page : rest.first(std::min(rest.size(), pages_swept_at_once))) {
          const Cell first = heap_.cells.cell_in_heap(page->range.begin);
          page->live_bytes = heap_.cells.sweep(first.page, parts_.heap.poisons()) * first.bytes;
        }
      });
  LiveData live;
  List<Page*> empty;
  for (Page* page : pages) {
    if (page->live_bytes == 0) {
      empty.push_back(page);
      continue;
    }
    const Kind& kind = heap_.layouts.kind(heap_.cells.cell_in_heap(page->range.begin).kind);
    live += {page->live_bytes, kind.has_pointers() ? page->live_bytes : 0};
    heap_.space.open(*page);
  }
  heap_.space.free_pages(empty);
  return live;
}

Census ConservativeCollector::take_census() const {
  Census census{{}, heap_.samples.all()};
  for (const Page* page : parts_.heap.all_pages()) {
    const Cell first = heap_.cells.cell_in_heap(page->range.begin);
    census.add(type_key_of(first.kind, first.bytes), page->live_bytes / first.bytes,
               page->live_bytes);
  }
  return census;
}

void ConservativeCollector::walk(const WorldStopped& stopped, SeenObjects& seen,
                                 GraphVisitor& visitor) {
  const auto for_each_root = [&](RootVisitor visit) { client_.for_each_root(stopped, visit); };
  walk_cells(parts_.heap, heap_.cells, heap_.layouts, heap_.samples, for_each_root, seen, visitor);
}

}  // namespace tenure::conservative
