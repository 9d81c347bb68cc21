#include "bench/measure.hpp"

#include <ctime>

#include "bench/clock.hpp"
#include "bench/setting.hpp"

namespace tenure::tool {
namespace {

/// Of all the process's threads.
double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::optional<double> pause_goal_ms(const Heap& heap, const Options& options) {
  if (heap.collector_name() != collector_name(CollectorKind::regional)) return {};
  return Milliseconds{parse_duration(setting_in_force(options, "pause-goal"))}.count();
}

}  // namespace

Outcome measure(const std::string& name, const Options& options, const Workload& workload) {
  Progress progress;
  const double cpu_before = cpu_seconds();
  const Clock::time_point start = Clock::now();
  Heap heap{options};
  const Outcome found = workload(heap, progress);
  const Seconds elapsed = Clock::now() - start;

  // A recording holds whole collections only, and the statistics should agree with it.
  heap.finish_collection();
  heap.stop_recording();
  const Statistics totals = heap.statistics();

  const Baseline all_cpu{"all CPU time", cpu_seconds() - cpu_before};
  const Baseline run_time{"the run time", Milliseconds{elapsed}.count()};
  const Baseline pause_goal{"the pause goal", pause_goal_ms(heap, options)};
  const Baseline last_heap{"the final heap", static_cast<double>(totals.committed_bytes)};

  const auto count = [](std::uint64_t number) { return static_cast<std::int64_t>(number); };
  const auto ms = [](std::uint64_t ns) { return static_cast<double>(ns) / 1e6; };
  Outcome outcome{{"workload", name},
                  {"collector", std::string{heap.collector_name()}},
                  {"seconds", elapsed.count(), Unit::seconds},
                  {"collections", count(totals.collections)},
                  {"young_collections", count(totals.young_collections)},
                  {"mixed_collections", count(totals.mixed_collections)},
                  {"old_collections", count(totals.old_collections)},
                  {"full_collections", count(totals.full_collections)},
                  {"pause_count", count(totals.pause_count)},
                  {"total_pause_ms", ms(totals.total_pause_ns), Unit::milliseconds, run_time},
                  {"p99_pause_ms", ms(totals.p99_pause_ns), Unit::milliseconds},
                  {"max_pause_ms", ms(totals.max_pause_ns), Unit::milliseconds, pause_goal},
                  {"stall_count", count(totals.stall_count)},
                  {"total_stall_ms", ms(totals.total_stall_ns), Unit::milliseconds},
                  {"p99_delay_ms", ms(totals.p99_delay_ns), Unit::milliseconds},
                  {"max_delay_ms", ms(totals.max_delay_ns), Unit::milliseconds},
                  {"gc_cpu_seconds", ms(totals.gc_cpu_ns) / 1e3, Unit::seconds, all_cpu},
                  {"allocated_bytes", count(totals.allocated_bytes), Unit::bytes, last_heap},
                  {"copied_bytes", count(totals.copied_bytes), Unit::bytes},
                  {"promoted_bytes", count(totals.promoted_bytes), Unit::bytes}};
  outcome.insert(outcome.end(), found.begin(), found.end());
  return outcome;
}

}  // namespace tenure::tool
