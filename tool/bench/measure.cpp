#include "bench/measure.hpp"

#include "bench/clock.hpp"

namespace tenure::tool {

Outcome measure(const std::string& name, const Options& options, const Workload& workload) {
  Progress progress;
  const Clock::time_point start = Clock::now();
  Heap heap{options};
  const Outcome found = workload(heap, progress);
  const Seconds elapsed = Clock::now() - start;

  // A recording holds whole collections only, and the statistics should agree with it.
  heap.finish_collection();
  heap.stop_recording();
  const Statistics totals = heap.statistics();

  const auto count = [](std::uint64_t number) { return static_cast<std::int64_t>(number); };
  const auto ms = [](std::uint64_t ns) { return static_cast<double>(ns) / 1e6; };
  Outcome outcome{{"workload", name},
                  {"collector", std::string{heap.collector_name()}},
                  {"seconds", elapsed.count()},
                  {"collections", count(totals.collections)},
                  {"young_collections", count(totals.young_collections)},
                  {"mixed_collections", count(totals.mixed_collections)},
                  {"old_collections", count(totals.old_collections)},
                  {"full_collections", count(totals.full_collections)},
                  {"pause_count", count(totals.pause_count)},
                  {"total_pause_ms", ms(totals.total_pause_ns)},
                  {"p99_pause_ms", ms(totals.p99_pause_ns)},
                  {"max_pause_ms", ms(totals.max_pause_ns)},
                  {"stall_count", count(totals.stall_count)},
                  {"total_stall_ms", ms(totals.total_stall_ns)},
                  {"p99_delay_ms", ms(totals.p99_delay_ns)},
                  {"max_delay_ms", ms(totals.max_delay_ns)},
                  {"gc_cpu_seconds", ms(totals.gc_cpu_ns) / 1e3},
                  {"allocated_bytes", count(totals.allocated_bytes)},
                  {"copied_bytes", count(totals.copied_bytes)},
                  {"promoted_bytes", count(totals.promoted_bytes)}};
  outcome.insert(outcome.end(), found.begin(), found.end());
  return outcome;
}

}  // namespace tenure::tool
