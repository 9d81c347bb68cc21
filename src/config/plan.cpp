#include "config/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <system_error>

#include "config/ceiling.hpp"
#include "config/parser.hpp"
#include "config/table.hpp"
#include "config/unified_log.hpp"

namespace tenure {
namespace {

constexpr std::size_t default_min_heap_bytes = 16 * MiB;

void require_order(std::string_view lower_flag, std::optional<std::size_t> lower,
                   std::string_view upper_flag, std::optional<std::size_t> upper) {
  if (!lower || !upper || *lower <= *upper) return;
  throw OptionError{fmt::format("{} ({}) must be at most {} ({})", lower_flag, format_size(*lower),
                                upper_flag, format_size(*upper))};
}

unsigned usable_cpus(const Options& options, const Environment& environment) {
  double cpus = environment.affinity.amount;
  if (environment.cpu_quota) cpus = std::min(cpus, environment.cpu_quota->amount);
  return static_cast<unsigned>(std::ceil(options.cpus.value_or(cpus)));
}

struct CollectorChoice {
  CollectorKind kind;
  std::string_view reason;
};

CollectorChoice choose_collector(const Options& options, unsigned cpus, std::size_t memory_bytes) {
  using enum CollectorKind;
  if (options.collector) return {*options.collector, "given"};
  if (options.goal == Goal::latency) return {concurrent, "the goal is latency"};
  if (options.goal == Goal::throughput) {
    if (cpus < 2) return {serial, "the goal is throughput, and there is one CPU"};
    return {parallel, "the goal is throughput, and there are several CPUs"};
  }
  if (cpus < server_class_cpus) return {serial, "there is one CPU, and regional needs 2"};
  if (memory_bytes < server_class_bytes) return {serial, "regional needs 1792 MiB of memory"};
  return {regional, "there are at least 2 CPUs and 1792 MiB"};
}

void plan_workers(Plan& plan) {
  if (plan.collector == CollectorKind::serial) {
    plan.parallel_workers = 1;
    plan.concurrent_workers = 0;
    plan.reasons.parallel_workers = "serial collects on the thread that ran short";
    plan.reasons.concurrent_workers = "serial starts no thread";
    return;
  }
  const std::size_t cpus = plan.cpus;
  const std::size_t parallel = cpus <= 8 ? cpus : 8 + (cpus - 8) * 5 / 8;
  const std::size_t concurrent = cpus == 2 || cpus == 3 ? 2 : divide_up(cpus, 4);
  const auto count = [](std::optional<std::size_t> given, std::size_t otherwise) {
    return static_cast<unsigned>(given.value_or(std::min(otherwise, most_workers)));
  };
  plan.parallel_workers = count(plan.given.parallel_workers, parallel);
  plan.concurrent_workers = count(plan.given.concurrent_workers, concurrent);
  plan.adapts_workers = !plan.given.parallel_workers && !plan.given.concurrent_workers;
  plan.reasons.parallel_workers =
      plan.given.parallel_workers ? "given" : "at most; one per CPU up to 8, then 5 for every 8";
  plan.reasons.concurrent_workers =
      plan.given.concurrent_workers ? "given" : "at most; a quarter of the CPUs, or 2 on 2 or 3";
  if (plan.collector == CollectorKind::conservative) {
    plan.concurrent_workers = 0;
    plan.reasons.concurrent_workers = "conservative works only in pauses";
  }
}

struct Maximum {
  std::size_t bytes;
  std::string_view reason;
  bool follows_limit = false;
};

Maximum maximum_from_memory(const Plan& plan) {
  const Environment& found = plan.environment;
  const auto& throttle = found.memory_throttle;
  if (!plan.given.memory && throttle && throttle->amount <= plan.memory_bytes) {
    return {heap_within_limit(throttle->amount, 0),
            "most of memory.high; it moves with that and with the group's other memory", true};
  }
  if (plan.given.memory || found.memory_limit) {
    return {heap_within_limit(plan.memory_bytes, 0),
            "most of the memory limit; it moves with the limit and the group's other memory", true};
  }
  if (found.lacked_descriptors) {
    throw std::system_error{std::make_error_code(std::errc::too_many_files_open),
                            "cannot read the memory limit to size the heap from"};
  }
  // A group without a limit may be given one later.
  const bool may_be_limited = !found.memory_group.directories.empty();
  if (plan.collector == CollectorKind::conservative) {
    return {heap_within_limit(plan.memory_bytes, 0),
            "most of the machine, as programs built for libgc expect no maximum", may_be_limited};
  }
  return {heap_on_bare_machine(plan.memory_bytes), "a quarter of the machine, as no limit is set",
          may_be_limited};
}

// A heap reserves twice its size for each node, and up to four times for its traces' work. The rest
// of the process keeps about a third of the addresses that are left, and half of the data.
Maximum maximum_from_ulimits(const Environment& found) {
  const std::size_t addresses_per_byte = 7 + 3 * found.numa_nodes;
  const std::size_t by_addresses = found.addresses_left.value_or(SIZE_MAX) / addresses_per_byte;
  const std::size_t by_data = found.data_bytes_left.value_or(SIZE_MAX) / 2;
  if (by_data < by_addresses) return {fit_heap(by_data), "half of what ulimit -d leaves"};
  return {fit_heap(by_addresses), "what fits in the addresses that ulimit -v leaves"};
}

Maximum choose_maximum(const Plan& plan) {
  const Options& options = plan.given;
  if (options.max_heap) return {*options.max_heap, "given"};
  if (options.heap) return {*options.heap, "given"};
  if (options.max_heap_percent) {
    return {fit_heap(scale(plan.memory_bytes, *options.max_heap_percent / 100)),
            "the given share of memory"};
  }
  const Maximum wanted = maximum_from_memory(plan);
  const Maximum allowed = maximum_from_ulimits(plan.environment);
  if (wanted.bytes <= allowed.bytes) return wanted;
  return {allowed.bytes, allowed.reason, wanted.follows_limit};
}

// Addresses cost little, but the heap's tables grow with them, so the room to rise has a bound.
std::size_t reserve_for_rising_limit(const Plan& plan) {
  const std::size_t wanted = std::max(8 * plan.max_heap_bytes, 4 * GiB);
  const std::size_t possible = heap_within_limit(plan.environment.machine_memory.amount, 0);
  const std::size_t allowed = maximum_from_ulimits(plan.environment).bytes;
  return std::max(plan.max_heap_bytes, std::min({wanted, possible, allowed}));
}

void plan_heap(Plan& plan) {
  const Options& options = plan.given;
  require_order("--min-heap", options.min_heap, options.max_heap ? "--max-heap" : "--heap",
                options.max_heap ? options.max_heap : options.heap);
  Maximum maximum = choose_maximum(plan);
  if (options.min_heap > maximum.bytes)
    maximum = {*options.min_heap, "raised to the given minimum"};
  const std::size_t start = std::min(options.heap.value_or(default_min_heap_bytes), maximum.bytes);

  plan.min_heap_bytes = std::max(options.min_heap.value_or(start), smallest_heap_bytes);
  plan.max_heap_bytes = maximum.bytes;
  plan.reasons.max_heap = maximum.reason;
  plan.follows_memory_limit = maximum.follows_limit;
  const bool may_rise = maximum.follows_limit && !options.memory &&
                        (plan.environment.memory_limit || plan.environment.memory_throttle);
  plan.reserve_heap_bytes = may_rise ? reserve_for_rising_limit(plan) : maximum.bytes;

  if (options.nursery >= maximum.bytes) {
    throw OptionError{fmt::format("--nursery ({}) must be smaller than the maximum heap ({})",
                                  format_size(*options.nursery), format_size(maximum.bytes))};
  }
  plan.nursery_bytes = options.nursery;
}

// A size that was not given makes way for those that were.
AreaSizes plan_areas(const Options& options) {
  const auto &waste = options.area_waste_limit, &min = options.area_min,
             &preferred = options.area_preferred;
  require_order("--area-waste-limit [wasteLimit]", waste, "--area-min [min]", min);
  require_order("--area-min [min]", min, "--area-preferred [preferred]", preferred);
  require_order("--area-waste-limit [wasteLimit]", waste, "--area-preferred [preferred]",
                preferred);

  AreaSizes sizes;
  sizes.min = std::min(std::max(sizes.min, waste.value_or(0)), preferred.value_or(SIZE_MAX));
  sizes.min = std::max(round_up(min.value_or(sizes.min), word_bytes), smallest_area_bytes);
  sizes.preferred = std::max(round_up(preferred.value_or(sizes.preferred), word_bytes), sizes.min);
  sizes.waste_limit = std::min(round_up(waste.value_or(sizes.waste_limit), word_bytes), sizes.min);
  sizes.adaptive = !preferred;
  return sizes;
}

Checks plan_checks(const Options& options) {
  return {.audit = options.audit.value_or(true),
          .verify = options.verify.value_or(false),
          .poison = options.poison.value_or(false),
          .collect_every = options.collect_every.value_or(0),
          .fail_copy_every = options.fail_copy_every.value_or(0),
          .delay_every = options.delay_every.value_or(0),
          .relocate_in_place = options.relocate_in_place.value_or(false),
          .stop_anywhere = options.stop_anywhere.value_or(false)};
}

LogPlan plan_log(const LogTarget& target, std::optional<LogStyle> style) {
  LogPlan log;
  log.topics = target.topics;
  log.style = style.value_or(log.style);
  log.decorations = target.decorations.value_or(log.style == LogStyle::jrockit
                                                    ? LogDecorations{.level = true, .module = true}
                                                    : LogDecorations{.uptime = true});
  log.file = target.file;
  if ((target.file_count || target.file_size) && target.file_count != 0U) {
    const LogRotation usual;
    log.rotation = {target.file_count.value_or(usual.file_count),
                    target.file_size.value_or(usual.file_bytes)};
  }
  return log;
}

std::optional<RecordingPlan> plan_recording(const Options& options) {
  const auto unless_zero = []<class Value>(std::optional<Value> value) {
    return value > Value{} ? value : std::nullopt;
  };
  if (options.record) {
    return RecordingPlan{*options.record, unless_zero(options.record_duration),
                         unless_zero(options.record_max_size), unless_zero(options.record_max_age),
                         unless_zero(options.record_delay)};
  }
  if (options.record_duration || options.record_max_size || options.record_max_age ||
      options.record_delay) {
    throw OptionError{
        "--record-duration, --record-max-size, --record-max-age and --record-delay need --record "
        "FILE"};
  }
  return std::nullopt;
}

}  // namespace

Plan plan(const Options& options, const Environment& environment) {
  if (options != Options{}) check_ranges(options);
  Plan plan;
  plan.given = options;
  plan.environment = environment;
  plan.cpus = usable_cpus(options, environment);
  plan.memory_bytes =
      options.memory.value_or(environment.memory_limit.value_or(environment.machine_memory).amount);

  const CollectorChoice choice = choose_collector(options, plan.cpus, plan.memory_bytes);
  plan.collector = choice.kind;
  plan.reasons.collector = choice.reason;
  plan_workers(plan);
  plan_heap(plan);
  plan.areas = plan_areas(options);
  plan.pause_goal = options.pause_goal.value_or(plan.pause_goal);
  plan.numa = options.numa.value_or(plan.numa);
  plan.allows_inspection = options.inspect.value_or(plan.allows_inspection);
  plan.uncommit_delay = options.uncommit_delay.value_or(plan.uncommit_delay);
  plan.safepoint_warning = options.safepoint_warning.value_or(plan.safepoint_warning);
  plan.checks = plan_checks(options);
  plan.log = plan_log(first_log(options), options.log_style);
  for (const LogTarget& target : options.more_logs) {
    plan.more_logs.push_back(plan_log(target, options.log_style));
  }
  plan.recording = plan_recording(options);
  return plan;
}

}  // namespace tenure
