#include "report/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "recording/describe.hpp"
#include "recording/rows.hpp"
#include "report/figures.hpp"
#include "report/findings.hpp"

namespace tenure::tool {
namespace {

const char* generation_of(std::string_view name) { return is_young(name) ? "young" : "old"; }

std::string describe_setup(const Profile& profile) {
  const Setup& setup = profile.setup;
  std::vector<std::string> parts{setup.runtime, setup.collector};
  std::erase(parts, "");
  if (setup.cpus) parts.push_back(fmt::format("{} CPU{}", *setup.cpus, setup.cpus == 1 ? "" : "s"));
  if (setup.max_heap_bytes) parts.push_back(format_bytes(*setup.max_heap_bytes) + " heap");
  parts.push_back(format_time(profile.duration_s * 1e9));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void print_collections(const Figures& figures, std::ostream& out) {
  std::vector<Row> rows;
  for (const auto& [name, totals] : figures.by_name) {
    rows.push_back({"  " + name, generation_of(name), static_cast<std::int64_t>(totals.count),
                    format_time(totals.mean_pause_ns()), format_time(totals.pause_ns),
                    format_time(totals.mean_elapsed_ns())});
  }
  print_rows(
      Rows::of({"  Collection", "Generation", "Count", "Mean pause", "Total pause", "Mean elapsed"},
               std::move(rows)),
      Format::table, out);
}

Json milliseconds(std::optional<double> ns) { return ns ? Json(*ns / ns_per_ms) : Json(); }

}  // namespace

void print_summary(const Profile& profile, std::ostream& out) {
  const Figures figures = compute_figures(profile);
  out << printable(fmt::format("{}: {}", profile.label, describe_setup(profile))) << '\n';
  if (!profile.collections.empty()) {
    print_collections(figures, out);
    out << fmt::format("  Pauses: {} in all, median {}, 99th percentile {}, longest {}\n",
                       format_time(figures.pause_ns), format_time(pause_percentile_ns(profile, 50)),
                       format_time(pause_percentile_ns(profile, 99)),
                       format_time(figures.longest_pause_ns));
    out << fmt::format("  Delays, stalls included: 99th percentile {}, longest {}\n",
                       format_time(delay_percentile_ns(profile, 99)),
                       format_time(delay_percentile_ns(profile, 100)));
    out << fmt::format("  GC CPU time ({}): {}", figures.cpu.is_estimate ? "estimate" : "measured",
                       format_time(figures.cpu.ns));
    if (figures.cpu_ns_per_gb) {
      out << fmt::format(", or {} per GB of the {} allocated", format_time(*figures.cpu_ns_per_gb),
                         format_bytes(figures.allocated_bytes));
    }
    out << '\n';
  }
  for (const std::string& finding : find_notable(profile, figures)) {
    out << "  * " << finding << '\n';
  }
}

Json summary_json(const Profile& profile) {
  const Figures figures = compute_figures(profile);
  Json by_name = Json::array();
  for (const auto& [name, totals] : figures.by_name) {
    by_name.push_back({{"name", name},
                       {"generation", generation_of(name)},
                       {"count", totals.count},
                       {"mean_pause_ms", milliseconds(totals.mean_pause_ns())},
                       {"total_pause_ms", milliseconds(totals.pause_ns)},
                       {"mean_elapsed_ms", milliseconds(totals.mean_elapsed_ns())}});
  }
  return {{"recording", profile.label},
          {"setup", describe_setup(profile)},
          {"collector", profile.setup.collector},
          {"duration_s", profile.duration_s},
          {"collections", profile.collections.size()},
          {"total_pause_ms", milliseconds(figures.pause_ns)},
          {"p50_pause_ms", milliseconds(pause_percentile_ns(profile, 50))},
          {"p99_pause_ms", milliseconds(pause_percentile_ns(profile, 99))},
          {"max_pause_ms", milliseconds(figures.longest_pause_ns)},
          {"stalls", profile.stalls.size()},
          {"total_stall_ms", milliseconds(figures.stall_ns)},
          {"p99_delay_ms", milliseconds(delay_percentile_ns(profile, 99))},
          {"max_delay_ms", milliseconds(delay_percentile_ns(profile, 100))},
          {"allocated_bytes", figures.cpu_ns_per_gb ? Json(figures.allocated_bytes) : Json()},
          {"gc_cpu_ms", milliseconds(figures.cpu.ns)},
          {"gc_cpu_ms_per_gb", milliseconds(figures.cpu_ns_per_gb)},
          {"gc_cpu_is_estimate", figures.cpu.is_estimate},
          {"by_name", std::move(by_name)},
          {"findings", find_notable(profile, figures)}};
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tenure::tool
