#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <tenure/detail/export.h>

namespace tenure {

/// A `Heap` takes any of the first four. The last serves programs that were built for libgc.
enum class CollectorKind { serial, parallel, regional, concurrent, conservative };

/// What matters most to the program. It picks a collector when none is named.
enum class Goal { balanced, throughput, latency };

/// What the log tells.
struct LogTopics {
  bool gc = false;      ///< Each collection and each stall.
  bool phases = false;  ///< Each pause and concurrent phase.
  bool areas = false;   ///< The thread-local areas.

  bool operator==(const LogTopics&) const = default;
};

enum class LogStyle { tenure, jrockit };

/// What stands in brackets before each line of the log.
struct LogDecorations {
  bool level = false;
  bool module = false;
  bool timestamp = false;
  bool millis = false;  ///< Since 1970.
  bool uptime = false;  ///< Since the heap was created.
  bool pid = false;
  bool utc = false;  ///< As `timestamp`, which is in local time.
  bool uptime_millis = false;
  bool nanos = false;  ///< Of the monotonic clock.
  bool uptime_nanos = false;
  bool host = false;
  bool tid = false;

  bool operator==(const LogDecorations&) const = default;
};

/// One output of the log. The members are those of `Options` that begin with `log`.
struct LogTarget {
  std::string file{};
  LogTopics topics{};
  std::optional<LogDecorations> decorations{};
  std::optional<std::size_t> file_count{};
  std::optional<std::size_t> file_size{};

  bool operator==(const LogTarget&) const = default;
};

/// An option that is unknown, malformed, or at odds with another.
class TENURE_API OptionError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// How to set up a heap. What is left unset comes from `TENURE_OPTIONS`, or else is chosen.
/// Each member is the option of the same name in docs/options.md. Sizes are in bytes.
struct TENURE_API Options {
  std::optional<CollectorKind> collector{};
  std::optional<Goal> goal{};
  std::optional<std::chrono::nanoseconds> pause_goal{};

  std::optional<std::size_t> heap{};  ///< Stands in for `min_heap` and `max_heap`.
  std::optional<std::size_t> min_heap{};
  std::optional<std::size_t> max_heap{};
  std::optional<double> max_heap_percent{};
  std::optional<std::size_t> nursery{};
  std::optional<std::chrono::nanoseconds> uncommit_delay{};

  std::optional<std::size_t> area_min{};
  std::optional<std::size_t> area_preferred{};
  std::optional<std::size_t> area_waste_limit{};

  std::optional<double> cpus{};
  std::optional<std::size_t> memory{};
  std::optional<std::string> sysroot{};
  std::optional<std::size_t> parallel_workers{};
  std::optional<std::size_t> concurrent_workers{};
  std::optional<bool> numa{};

  std::optional<LogTopics> log{};
  std::optional<std::string> log_file{};
  std::optional<std::size_t> log_file_count{};
  std::optional<std::size_t> log_file_size{};
  std::optional<LogStyle> log_style{};
  std::optional<LogDecorations> log_decorations{};
  std::vector<LogTarget> more_logs{};  ///< The outputs that further `-Xlog` flags name.
  std::optional<bool> print_flags{};
  std::optional<std::chrono::nanoseconds> safepoint_warning{};
  std::optional<std::string> record{};
  std::optional<std::chrono::nanoseconds> record_duration{};
  std::optional<std::size_t> record_max_size{};
  std::optional<std::chrono::nanoseconds> record_max_age{};
  std::optional<std::chrono::nanoseconds> record_delay{};
  std::optional<bool> inspect{};

  std::optional<bool> audit{};
  std::optional<bool> verify{};
  std::optional<bool> poison{};
  std::optional<std::size_t> collect_every{};
  std::optional<std::size_t> fail_copy_every{};
  std::optional<std::size_t> delay_every{};
  std::optional<bool> relocate_in_place{};
  std::optional<bool> stop_anywhere{};

  /// Reads text such as `--collector=regional --heap 1g -Xlog:gc`. Throws `OptionError`.
  static Options parse(std::string_view text);

  /// Sets one option, as in `set("max-heap", "1g")`. Throws `OptionError`.
  void set(std::string_view name, std::string_view value);

  /// Sets options from the words of a command line. Throws `OptionError`, whose guess at a
  /// mistyped flag also considers the program's `own_flags`.
  void set_all(std::span<const std::string> words, std::span<const std::string> own_flags = {});

  bool operator==(const Options&) const = default;
};

/// One option, for a program that offers the options as its own flags.
struct OptionInfo {
  std::string_view group;
  std::string_view name;         ///< Without dashes in front, such as "max-heap".
  std::string_view placeholder;  ///< Such as "SIZE". Empty for a switch, which takes "on" or "off".
  std::string_view help;
  std::string range;                 ///< Such as "2 MiB to 4 TiB", or empty.
  std::vector<std::string> aliases;  ///< HotSpot's and JRockit's spellings.
};

/// Every option, in the order of the reference page.
[[nodiscard]] TENURE_API std::vector<OptionInfo> list_options();

/// Reads `512m`, `512MB`, `512Mi` or `0.5 GiB`, all powers of 1024. Throws `OptionError`.
[[nodiscard]] TENURE_API std::size_t parse_size(std::string_view text);
/// Reads `200ms`, `1.5s` or `2 min`. Throws `OptionError`.
[[nodiscard]] TENURE_API std::chrono::nanoseconds parse_duration(std::string_view text);

/// Such as "2 GiB" or "1792 MiB"; rounded, as in "23.54 GiB", where that would be long.
[[nodiscard]] TENURE_API std::string format_size(std::size_t bytes);
/// Such as "200 ms" or "10 s".
[[nodiscard]] TENURE_API std::string format_duration(std::chrono::nanoseconds duration);
/// The name that `--collector` takes.
[[nodiscard]] TENURE_API std::string_view collector_name(CollectorKind kind);

}  // namespace tenure
