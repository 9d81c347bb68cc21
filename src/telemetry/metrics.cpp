#include "telemetry/metrics.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <ratio>

namespace tenure {
namespace {

using Statistics = tenure_statistics;

/// A name says its unit, and ends in `_total` if it is a counter. One with no help adds a series to
/// the one before.
struct Metric {
  std::string_view name;
  std::uint64_t Statistics::*value;
  std::string_view help = {};
  std::string_view labels = {};
};

// clang-format off
constexpr std::array<Metric, 24> metrics{{
  {"heap_used_bytes", &Statistics::used_bytes, "Memory in pages that hold objects, dead or alive."},
  {"heap_live_bytes", &Statistics::live_bytes, "Live data at the latest old collection, or 0 before it."},
  {"heap_committed_bytes", &Statistics::committed_bytes, "Memory taken from the system for pages."},
  {"heap_capacity_bytes", &Statistics::capacity_bytes, "How far the heap fills before it collects or grows."},
  {"heap_max_bytes", &Statistics::max_heap_bytes, "How far the heap may grow."},
  {"external_bytes", &Statistics::external_bytes, "Memory outside the heap that the program has reported."},
  {"allocated_bytes_total", &Statistics::allocated_bytes, "Memory that threads have taken for objects."},
  {"copied_bytes_total", &Statistics::copied_bytes, "Objects moved by collections."},
  {"promoted_bytes_total", &Statistics::promoted_bytes, "Objects that entered the old generation."},
  {"collections_total", &Statistics::young_collections, "Collections that have finished.", R"({scope="young"})"},
  {"collections_total", &Statistics::mixed_collections, {}, R"({scope="mixed"})"},
  {"collections_total", &Statistics::old_collections, {}, R"({scope="old"})"},
  {"collections_total", &Statistics::full_collections, {}, R"({scope="full"})"},
  {"collection_cpu_seconds_total", &Statistics::gc_cpu_ns, "CPU time of collections, on all threads."},
  {"pauses_total", &Statistics::pause_count, "Times that all threads were stopped."},
  {"pause_seconds_total", &Statistics::total_pause_ns, "Time for which all threads were stopped."},
  {"pause_p99_seconds", &Statistics::p99_pause_ns, "The 99th percentile of pauses since the start."},
  {"pause_max_seconds", &Statistics::max_pause_ns, "The longest pause since the start."},
  {"stalls_total", &Statistics::stall_count, "Waits for the collector or finalizers, other than pauses."},
  {"stall_seconds_total", &Statistics::total_stall_ns, "Time that threads spent in those waits."},
  {"delay_p99_seconds", &Statistics::p99_delay_ns, "The 99th percentile of a thread's delays since the start."},
  {"delay_max_seconds", &Statistics::max_delay_ns, "The longest that a thread was held up since the start."},
  {"pending_finalizers", &Statistics::pending_finalizers, "Finalizers and destructors that are due."},
  {"attached_threads", &Statistics::attached_threads, "Threads that are in the heap."},
}};
// clang-format on

std::string heading(std::string_view name, std::string_view help) {
  return fmt::format("# HELP tenure_{0} {1}\n# TYPE tenure_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

}  // namespace

std::string format_metrics(const tenure_statistics& statistics, std::string_view collector) {
  std::string text =
      heading("info", "The collector in use, and the version of Tenure.") +
      fmt::format("tenure_info{{collector=\"{}\",version=\"{}\"}} 1\n", collector, TENURE_VERSION);
  for (const auto& [name, member, help, labels] : metrics) {
    if (!help.empty()) text += heading(name, help);
    const std::uint64_t value = statistics.*member;
    const bool is_time = name.find("_seconds") != std::string_view::npos;
    text += is_time ? fmt::format("tenure_{}{} {}.{:09}\n", name, labels, value / std::nano::den,
                                  value % std::nano::den)
                    : fmt::format("tenure_{}{} {}\n", name, labels, value);
  }
  return text;
}

}  // namespace tenure
