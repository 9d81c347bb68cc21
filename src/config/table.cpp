#include "config/table.hpp"

#include <fmt/format.h>

#include <type_traits>

#include "config/jvm_syntax.hpp"
#include "config/unified_log.hpp"
#include "config/values.hpp"

namespace tenure {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_area_bytes = 256 * KiB;
constexpr Duration longest_time = 24h * 365;

template <class Value>
Field field(std::optional<Value> Options::*member, const ValueKind<Value>& kind) {
  return {kind.placeholder,
          {},
          [member, &kind](Options& options, std::string_view text) {
            options.*member = kind.parse(text);
          },
          [member](Options& options) { (options.*member).reset(); },
          [](const Options&) {},
          [member](Options& options, const Options& fallback) {
            if (!(options.*member)) options.*member = fallback.*member;
          },
          [member, &kind](const Options& options) -> std::optional<std::string> {
            if (!(options.*member)) return std::nullopt;
            return kind.format(*(options.*member));
          }};
}

template <class Value>
Field field(std::optional<Value> Options::*member, const ValueKind<Value>& kind,
            std::type_identity_t<Value> least, std::type_identity_t<Value> most) {
  Field bounded = field(member, kind);
  bounded.range = kind.format(least) + " to " + kind.format(most);
  bounded.check_range = [=, &kind, range = bounded.range](const Options& options) {
    const std::optional<Value>& value = options.*member;
    if (!value || (*value >= least && *value <= most)) return;
    throw OptionError{fmt::format("{} is outside the range {}", kind.format(*value), range)};
  };
  return bounded;
}

// A fixed size replaces the bounds that came before it.
Field fixed_heap_field() {
  Field fixed = field(&Options::heap, values::size, smallest_heap_bytes, largest_heap_bytes);
  fixed.set = [](Options& options, std::string_view text) {
    options.heap = parse_size(text);
    options.min_heap = options.max_heap = std::nullopt;
  };
  return fixed;
}

std::vector<Option> make_table() {
  constexpr std::string_view collector = "Collector";
  constexpr std::string_view heap = "Heap size";
  constexpr std::string_view areas = "Thread-local areas";
  constexpr std::string_view machine = "Machine and threads";
  constexpr std::string_view log = "Log and recording";
  constexpr std::string_view checks = "Checks";
  constexpr std::string_view faults = "Injected faults";
  // clang-format off
  return {
    {collector, "collector", field(&Options::collector, values::collector),
     "serial, parallel, regional or concurrent. By default --goal chooses. Programs built for libgc get conservative.",
     {{"-XX:+UseSerialGC", "serial"}, {"-XX:+UseParallelGC", "parallel"},
      {"-XX:+UseG1GC", "regional"}, {"-XX:+UseZGC", "concurrent"},
      {"-Xgc:", {}, jvm::set_gc_mode, "MODE"}, {"-XgcPrio:", {}, jvm::set_gc_mode, "MODE"}}},
    {collector, "goal", field(&Options::goal, values::goal),
     "latency chooses concurrent. throughput chooses parallel, or serial on one CPU. balanced, the "
     "default, chooses regional from 2 CPUs and 1792 MiB, and otherwise serial."},
    {collector, "pause-goal", field(&Options::pause_goal, values::pause, 1us, longest_time),
     "The pause that regional tries to stay under. A bare number is milliseconds. Default 200 ms.",
     {{"-XX:MaxGCPauseMillis="}, {"-XpauseTarget="}}},

    {heap, "heap", fixed_heap_field(),
     "A fixed size: both --min-heap and --max-heap.", {}, {}, "adaptive"},
    {heap, "min-heap", field(&Options::min_heap, values::size, 0, largest_heap_bytes),
     "Where the heap starts, and the least it shrinks to. Default 16 MiB.",
     {{.flag = "-Xms", .is_automatic = jvm::is_zero},
      {.flag = "-XX:InitialHeapSize=", .is_automatic = jvm::is_zero}}},
    {heap, "max-heap",
     field(&Options::max_heap, values::size, smallest_heap_bytes, largest_heap_bytes),
     "The most the heap grows to. By default a quarter of a bare machine, or most of a "
     "container's limit.",
     {{"-Xmx"}, {"-XX:MaxHeapSize="}}},
    {heap, "max-heap-percent", field(&Options::max_heap_percent, values::percent, 0.001, 100),
     "The maximum as a share of the usable memory, when no size is given.",
     {{"-XX:MaxRAMPercentage="}}},
    {heap, "nursery", field(&Options::nursery, values::size, 64 * KiB, largest_heap_bytes),
     "The young generation's size, less than the maximum heap. By default it sizes itself.",
     {{"-Xmn"}, {"-Xns:"}}, {}, "adaptive"},
    {heap, "uncommit-delay", field(&Options::uncommit_delay, values::duration, 1ms, longest_time),
     "How long the heap is idle before it gives unused memory back. Default 10 s."},

    {areas, "area-min", field(&Options::area_min, values::size, 1, largest_area_bytes),
     "The smallest area that a thread accepts. Default 2 KiB.",
     {{"-XXminBlockSize:"},
      {"-XXtlaSize:", {}, jvm::set_area_sizes, "min=SIZE,preferred=SIZE,wasteLimit=SIZE"}}},
    {areas, "area-preferred", field(&Options::area_preferred, values::size, 1, largest_area_bytes),
     "The area that a thread asks for. By default it starts at 16 KiB and follows the thread's "
     "allocation rate."},
    {areas, "area-waste-limit",
     field(&Options::area_waste_limit, values::size, 0, largest_area_bytes),
     "The most that a thread drops of its area to start a new one. Default 2 KiB.",
     {{"-XXlargeObjectLimit:"}}},

    {machine, "cpus", field(&Options::cpus, values::cpus, 0.001, 8192),
     "The CPUs to plan for, such as 2, 1.5 or 1500m, rounded up. Detected by default.",
     {{.flag = "-XX:ActiveProcessorCount=", .is_automatic = jvm::is_zero_or_less}}},
    {machine, "memory", field(&Options::memory, values::size, 4 * MiB, 256 * largest_heap_bytes),
     "The memory to plan for, taken as a container's limit. Detected by default."},
    {machine, "sysroot", field(&Options::sysroot, values::directory),
     "Detect CPUs and memory from a copy of /proc and /sys in this directory.", {}, {}, "/"},
    {machine, "parallel-workers", field(&Options::parallel_workers, values::count, 1, most_workers),
     "Threads that work in a pause; serial always has one. By default one per CPU up to 8, then 5 "
     "for every 8 more.",
     {{.flag = "-XX:ParallelGCThreads=", .is_automatic = jvm::is_zero}}},
    {machine, "concurrent-workers",
     field(&Options::concurrent_workers, values::count, 0, most_workers),
     "Threads that work beside the program. With 0, its own threads do that work when they run "
     "short. By default a quarter of the CPUs, or 2 on 2 or 3 CPUs.",
     {{.flag = "-XX:ConcGCThreads=", .is_automatic = jvm::is_zero}}},
    {machine, "numa", field(&Options::numa, values::on_off),
     "Keep objects on the NUMA node that allocated them, where there are several. Default on, but off under a seccomp filter.",
     {{"-XX:+UseNUMA", "on"}, {"-XX:-UseNUMA", "off"}}, "on"},

    {log, "log", field(&Options::log, values::log_topics),
     "What to log, with commas between: gc, phases, areas, all or none. Default none.",
     {{"-Xlog:", {}, jvm::set_unified_log, "SELECTIONS:OUTPUT:DECORATORS:OPTIONS"},
      {"-verbose:gc", "gc", jvm::print_gc}, {"-XX:+PrintGC", "gc", jvm::print_gc},
      {"-XX:+PrintGCDetails", "gc*", jvm::print_gc},
      {"-Xverbose:", {}, jvm::add_verbose_modules, "gc,memdbg,gcpause"}}, "gc"},
    {log, "log-file", field(&Options::log_file, values::file),
     "A file to append the log to, or stdout or stderr (the default). %p is the process id, %t "
     "the time and %hn the host.",
     {{"-Xloggc:", {}, jvm::set_gc_log_file}, {"-XverboseLog:"}}},
    {log, "log-file-count", field(&Options::log_file_count, values::count, 0, most_log_files),
     "Rotate the log's file, and keep this many earlier ones. Default 5 if a size is given, and "
     "otherwise 0, which never rotates."},
    {log, "log-file-size", field(&Options::log_file_size, values::size),
     "Rotate the log's file at this size. Default 20 MiB if a count is given. With 0, only a "
     "start rotates it."},
    {log, "log-style", field(&Options::log_style, values::log_style),
     "tenure (the default), or jrockit, which -Xverbose selects."},
    {log, "log-decorations", field(&Options::log_decorations, values::log_decorations),
     "What starts each line: level, module, timestamp, utc, millis, uptime, uptime-millis, nanos, "
     "uptime-nanos, host, pid, tid, all or none. Default uptime, or level,module in the jrockit "
     "style.",
     {{"-XverboseDecorations="}}},
    {log, "print-flags", field(&Options::print_flags, values::flag),
     "Print every option's value in force on standard error when the heap starts.",
     {{"-XX:+PrintFlagsFinal", "on"}, {"-XX:-PrintFlagsFinal", "off"}, {"-Xprintflags", "on"},
      {"-XX", "on"}}, "on"},
    {log, "safepoint-warning",
     field(&Options::safepoint_warning, values::duration, 1ms, longest_time),
     "Name a thread that holds up a pause for this long. Default 1 s."},
    {log, "record", field(&Options::record, values::file),
     "Write a flight recording to this file, or into this directory. %p is the process id, %t "
     "the time and %hn the host.",
     {{"-XX:StartFlightRecording=", {}, jvm::start_recording,
       "filename=FILE,duration=TIME,maxsize=SIZE,..."}}},
    {log, "record-duration", field(&Options::record_duration, values::duration),
     "Stop recording after this long. By default, or with 0, it lasts as long as the heap.",
     {}, {}, "unlimited"},
    {log, "record-max-size", field(&Options::record_max_size, values::size),
     "Keep the recording to about this size. By default, or with 0, it has no limit.",
     {}, {}, "unlimited"},
    {log, "record-max-age", field(&Options::record_max_age, values::duration),
     "Keep about this much of the recording's past. By default, or with 0, it has no limit.",
     {}, {}, "unlimited"},
    {log, "record-delay", field(&Options::record_delay, values::duration, 0s, longest_time),
     "Record no events for this long at first. Default 0."},
    {log, "inspect", field(&Options::inspect, values::on_off),
     "Let the process's own user and root look into the heap with `tenure inspect`. Default on.",
     {{"-XX:+DisableAttachMechanism", "off"}, {"-XX:-DisableAttachMechanism", "on"}}, "on"},

    {checks, "audit", field(&Options::audit, values::on_off),
     "Search objects for references that their types do not list. Default on. With off, any such "
     "reference dangles.", {}, "on"},
    {checks, "verify", field(&Options::verify, values::flag),
     "Check the whole heap around each collection, and abort at the first fault.", {}, "on"},
    {checks, "poison", field(&Options::poison, values::flag),
     "Overwrite freed memory, so that a stale pointer fails early.", {}, "on"},
    {checks, "collect-every", field(&Options::collect_every, values::period),
     "Collect after every N allocations. Default off."},

    {faults, "fail-copy-every", field(&Options::fail_copy_every, values::period),
     "Make every Nth copy of an object find no room. Default off."},
    {faults, "delay-every", field(&Options::delay_every, values::period),
     "Sleep on every Nth pass through a window where threads race. Default off."},
    {faults, "relocate-in-place", field(&Options::relocate_in_place, values::flag),
     "Make concurrent relocate as if it had no free page.", {}, "on"},
    {faults, "stop-anywhere", field(&Options::stop_anywhere, values::flag),
     "Stop threads by signal at once, not at their next safepoint.", {}, "on"},
  };
  // clang-format on
}

std::string usage_of(const Alias& alias, const Option& option) {
  if (!alias.implied.empty()) return std::string{alias.flag};
  if (!alias.syntax.empty()) return fmt::format("{}{}", alias.flag, alias.syntax);
  return fmt::format("{}<{}>", alias.flag, option.field.placeholder);
}

}  // namespace

std::span<const Option> option_table() {
  // Never destroyed, so that a heap can be created while the program exits.
  static const auto& table = *new std::vector<Option>{make_table()};
  return table;
}

std::vector<OptionInfo> list_options() {
  std::vector<OptionInfo> list;
  for (const Option& option : option_table()) {
    list.push_back(
        {option.group, option.name, option.field.placeholder, option.help, option.field.range, {}});
    for (const Alias& alias : option.aliases)
      list.back().aliases.push_back(usage_of(alias, option));
  }
  return list;
}

}  // namespace tenure
