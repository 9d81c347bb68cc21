#include "telemetry/log_wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tenure {
namespace {

/// Where a line belongs. The names are JRockit's in both styles.
struct Channel {
  std::string_view level;
  std::string_view module;
};

constexpr Channel memory{"INFO", "memory"};
constexpr Channel memdbg{"DEBUG", "memory"};
constexpr Channel gcpause{"INFO", "gcpause"};

template <class... Values>
void say(LogLines& lines, Channel channel, fmt::format_string<const Values&...> pattern,
         const Values&... values) {
  lines.push_back({channel.level, channel.module, fmt::format(pattern, values...)});
}

double in_ms(Duration duration) { return 1000 * Seconds{duration}.count(); }
double in_mib(std::size_t bytes) { return share(bytes, MiB); }

std::string_view name_of(Scope scope) {
  switch (scope) {
    case Scope::young: return "Young";
    case Scope::mixed: return "Mixed";
    case Scope::old: return "Old";
    case Scope::full: break;
  }
  return "Full";
}

class TenureWording final : public LogWording {
 public:
  void describe_heap(const Plan& plan, LogLines& lines) const override {
    say(lines, memory, "Using {} ({}); CPUs {}, memory {}, heap {} to {}",
        collector_name(plan.collector), plan.reasons.collector, plan.cpus,
        format_size(plan.memory_bytes), format_size(plan.min_heap_bytes),
        format_size(plan.max_heap_bytes));
  }

  void describe_area_sizes(const AreaSizes& sizes, LogLines& lines) const override {
    say(lines, memdbg, "Areas: minimum {}, preferred {}{}, waste limit {}", format_size(sizes.min),
        format_size(sizes.preferred), sizes.adaptive ? " at first" : "",
        format_size(sizes.waste_limit));
  }

  void describe_collection(const CollectionEvent& event, LogLines& lines) const override {
    const bool is_concurrent = !std::ranges::all_of(event.phases, &Phase::paused);
    const std::string span =
        is_concurrent ? fmt::format(" in {:.3f} ms", in_ms(event.end - event.start)) : "";
    say(lines, memory, "GC({}) {} ({}) {:.1f} -> {:.1f} of {:.1f} MiB, paused {:.3f} ms{}",
        event.id, name_of(event.scope), event.cause, in_mib(event.before.used_bytes),
        in_mib(event.after.used_bytes), in_mib(event.after.capacity_bytes),
        in_ms(event.sum_of_pauses()), span);
    if (!event.missed_goal) return;
    say(lines, memory, "GC({}) The pause goal of {:.3f} ms cannot be met: roots take {:.3f} ms",
        event.id, in_ms(event.missed_goal->goal), in_ms(event.missed_goal->roots));
  }

  void describe_phases(const CollectionEvent& event, LogLines& lines) const override {
    for (const Phase& phase : event.phases) {
      say(lines, gcpause, "GC({})   {}: {:.3f} ms, {}", event.id, phase.name, in_ms(phase.duration),
          phase.paused ? "paused" : "concurrent");
    }
    say(lines, gcpause, "GC({})   Traced {} objects, copied {} KiB, promoted {} KiB, CPU {:.3f} ms",
        event.id, event.work.traced_objects, event.work.copied_bytes / KiB,
        event.work.promoted_bytes / KiB, in_ms(event.cpu.total()));
    if (event.cpu_in_pauses == Duration{}) return;
    say(lines, gcpause, "GC({})   CPU in pauses {:.3f} ms, of which serial {:.3f} ms", event.id,
        in_ms(event.cpu_in_pauses), in_ms(event.serial_cpu_in_pauses));
  }

  void describe_area_use(const CollectionEvent& event, LogLines& lines) const override {
    const AreaCounts& areas = event.areas;
    say(lines, memdbg,
        "GC({})   Areas: {} refills, {} bytes wasted, {} allocations outside ({} bytes)", event.id,
        areas.refills, areas.wasted_bytes, areas.outside_allocations, areas.outside_bytes);
  }

  void describe_delay(const DelayEvent& event, LogLines& lines) const override {
    if (event.cause == DelayCause::allocation) {
      return say(lines, memory, "Allocation stall: waited {:.3f} ms for {}", in_ms(event.duration),
                 format_size(event.bytes));
    }
    say(lines, memory, "Delay ({}): held up for {:.3f} ms, stalled {:.3f} ms", name_of(event.cause),
        in_ms(event.duration), in_ms(event.stalled));
  }

  void describe_failure(const OutOfMemoryEvent& event, LogLines& lines) const override {
    say(lines, memory, "Out of memory: no room for {} bytes, with {:.1f} of {:.1f} MiB in use",
        event.bytes, in_mib(event.used_bytes), in_mib(event.capacity_bytes));
  }

  void describe_summary(const DelaySummary& summary, LogLines& lines) const override {
    say(lines, memory, "Delays so far: p99 {:.3f} ms, longest {:.3f} ms", in_ms(summary.p99),
        in_ms(summary.longest));
  }
};

class JRockitWording final : public LogWording {
 public:
  explicit JRockitWording(Instant start) : start_{start} {}

  void describe_heap(const Plan& plan, LogLines& lines) const override {
    say(lines, memory, "GC mode: {} ({}).", collector_name(plan.collector), plan.reasons.collector);
    say(lines, memory, "Heap size: {}KB, maximal heap size: {}KB.", plan.min_heap_bytes / KiB,
        plan.max_heap_bytes / KiB);
  }

  void describe_area_sizes(const AreaSizes& sizes, LogLines& lines) const override {
    say(lines, memdbg, "Minimum TLA size is {} bytes.", sizes.min);
    say(lines, memdbg, "Preferred TLA size is {} bytes.", sizes.preferred);
    say(lines, memdbg, "TLA waste limit is {} bytes.", sizes.waste_limit);
  }

  // The cause has a line of its own, since programs that read these logs expect the other as it is.
  void describe_collection(const CollectionEvent& event, LogLines& lines) const override {
    say(lines, memory, "{} GC reason: {}.", tag_of(event), event.cause);
    say(lines, memory,
        "{} {}: {} {}KB->{}KB ({}KB), {:.3f} s, sum of pauses {:.3f} ms, longest pause {:.3f} ms.",
        tag_of(event), interval(event.start, event.end), kind_of(event),
        event.before.used_bytes / KiB, event.after.used_bytes / KiB,
        event.after.capacity_bytes / KiB, Seconds{event.end - event.start}.count(),
        in_ms(event.sum_of_pauses()), in_ms(event.longest_pause()));
    if (!event.missed_goal) return;
    say(lines, memory, "{} The pause goal of {:.3f} ms cannot be met: roots take {:.3f} ms.",
        tag_of(event), in_ms(event.missed_goal->goal), in_ms(event.missed_goal->roots));
  }

  void describe_phases(const CollectionEvent& event, LogLines& lines) const override {
    say(lines, gcpause, "{} [---] {:.3f} ms ({})  {}", tag_of(event),
        in_ms(event.end - event.start), interval(event.start, event.end), kind_of(event));
    for (const Phase& phase : event.phases) {
      say(lines, gcpause, "{} [{}] {:.3f} ms ({})  {}:{}", tag_of(event),
          phase.paused ? "pau" : "con", in_ms(phase.duration),
          interval(phase.start, phase.start + phase.duration), kind_of(event), phase.name);
    }
  }

  void describe_area_use(const CollectionEvent& event, LogLines& lines) const override {
    const AreaCounts& areas = event.areas;
    say(lines, memdbg, "{} TLA refills: {}, waste: {} bytes, allocations outside: {} ({} bytes).",
        tag_of(event), areas.refills, areas.wasted_bytes, areas.outside_allocations,
        areas.outside_bytes);
  }

  void describe_delay(const DelayEvent& event, LogLines& lines) const override {
    const std::string when = interval(event.start, event.start + event.duration);
    if (event.cause == DelayCause::allocation) {
      return say(lines, memory, "{}: Allocation of {} bytes stalled for {:.3f} ms.", when,
                 event.bytes, in_ms(event.duration));
    }
    say(lines, memory, "{}: Thread delayed for {:.3f} ms, reason: {}.", when, in_ms(event.duration),
        name_of(event.cause));
  }

  void describe_failure(const OutOfMemoryEvent& event, LogLines& lines) const override {
    say(lines, memory, "Out of memory: allocation of {} bytes failed, {}KB ({}KB) in use.",
        event.bytes, event.used_bytes / KiB, event.capacity_bytes / KiB);
  }

  void describe_summary(const DelaySummary& summary, LogLines& lines) const override {
    say(lines, memory, "Delays so far: 99th percentile {:.3f} ms, longest {:.3f} ms.",
        in_ms(summary.p99), in_ms(summary.longest));
  }

 private:
  static std::string_view kind_of(const CollectionEvent& event) {
    return event.scope == Scope::young || event.scope == Scope::mixed ? "YC" : "OC";
  }

  static std::string tag_of(const CollectionEvent& event) {
    return fmt::format("[{}#{}]", kind_of(event), event.id);
  }

  [[nodiscard]] std::string interval(Instant from, Instant to) const {
    return fmt::format("{:.3f}-{:.3f}", Seconds{from - start_}.count(),
                       Seconds{to - start_}.count());
  }

  Instant start_;
};

}  // namespace

std::unique_ptr<const LogWording> make_wording(LogStyle style, Instant start) {
  if (style == LogStyle::jrockit) return std::make_unique<JRockitWording>(start);
  return std::make_unique<TenureWording>();
}

}  // namespace tenure
