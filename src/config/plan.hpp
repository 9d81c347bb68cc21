#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tenure/options.hpp>

#include "base/units.hpp"
#include "platform/environment.hpp"

namespace tenure {

/// HotSpot's "server class": the least on which the default collector is `regional`.
constexpr unsigned server_class_cpus = 2;
constexpr std::size_t server_class_bytes = 1792 * MiB;

/// JRockit's three sizes for thread-local areas: waste_limit <= min <= preferred.
struct AreaSizes {
  std::size_t min = 2 * KiB;
  std::size_t preferred = 16 * KiB;
  std::size_t waste_limit = 2 * KiB;
  bool adaptive = true;  ///< `preferred` is only where each thread starts.
};

/// The checking modes, and the faults that tests inject.
struct Checks {
  bool audit = true;
  bool verify = false;
  bool poison = false;
  std::size_t collect_every = 0;    ///< Allocations between forced collections; 0 is off.
  std::size_t fail_copy_every = 0;  ///< Every Nth copy finds no room; 0 is off.
  std::size_t delay_every = 0;      ///< Every Nth pass of a race's window sleeps; 0 is off.
  bool relocate_in_place = false;   ///< `concurrent` acts as if it had no target page.
  bool stop_anywhere = false;       ///< Threads are preempted before they are asked to stop.
};

struct LogRotation {
  std::size_t file_count = 5;         ///< Earlier files to keep; at least 1.
  std::size_t file_bytes = 20 * MiB;  ///< With 0, only a start rotates.
};

struct LogPlan {
  LogTopics topics;
  LogStyle style = LogStyle::tenure;
  LogDecorations decorations;
  std::string file = "stderr";  ///< A path, "stdout" or "stderr".
  std::optional<LogRotation> rotation;
};

struct RecordingPlan {
  std::string file;
  std::optional<Duration> duration{};  ///< Counted from the end of the delay.
  std::optional<std::size_t> max_bytes{};
  std::optional<Duration> max_age{};
  std::optional<Duration> delay{};
};

/// Why the plan is as it is, as static text.
struct Reasons {
  std::string_view collector;
  std::string_view max_heap;
  std::string_view parallel_workers;
  std::string_view concurrent_workers;
};

/// Every decision that a heap needs before it starts.
struct Plan {
  CollectorKind collector = CollectorKind::serial;
  std::size_t min_heap_bytes = 0;  ///< Where the heap starts, and the least it shrinks to.
  std::size_t max_heap_bytes = 0;
  std::size_t reserve_heap_bytes = 0;  ///< The most that the maximum can rise to while running.
  bool follows_memory_limit = false;   ///< The maximum moves with a container's limit.
  std::optional<std::size_t> nursery_bytes;
  AreaSizes areas;
  unsigned parallel_workers = 1;    ///< Threads that work in a pause, the caller included.
  unsigned concurrent_workers = 1;  ///< The most threads that work beside the program; may be 0.
  bool adapts_workers = true;       ///< A small job uses fewer. Off when the counts were given.
  Duration pause_goal = std::chrono::milliseconds{200};
  bool numa = true;  ///< Takes effect only where more than one node is usable.
  Duration uncommit_delay = std::chrono::seconds{10};
  Duration safepoint_warning = std::chrono::seconds{1};
  Checks checks;
  LogPlan log;
  std::vector<LogPlan> more_logs;
  std::optional<RecordingPlan> recording;
  bool allows_inspection = true;

  Options given;            ///< What was asked for.
  Environment environment;  ///< What was detected.
  unsigned cpus = 1;        ///< Usable, as given or detected.
  std::size_t memory_bytes = 0;
  Reasons reasons;

  /// Whether the program's code has Tenure's barriers and safepoints in it.
  [[nodiscard]] bool has_barriers() const { return collector != CollectorKind::conservative; }
  /// Whether the heap may start threads. Clients of libgc forbid that by asking for one marker.
  [[nodiscard]] bool starts_threads() const {
    return has_barriers() ? collector != CollectorKind::serial : parallel_workers > 1;
  }
};

/// Decides what `options` leave open. A pure function. Throws `OptionError`, or
/// `std::system_error` if the heap needs sizing from a limit that could not be looked for.
[[nodiscard]] Plan plan(const Options& options, const Environment& environment);

/// The plan for a heap that starts now: `options` override `TENURE_OPTIONS`, and the environment is
/// detected. Throws `OptionError`.
[[nodiscard]] Plan plan_for_this_process(const Options& options);

}  // namespace tenure
