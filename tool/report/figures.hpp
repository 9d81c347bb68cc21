// The numbers that a report states, as pure functions of a profile.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "report/growth.hpp"
#include "report/profile.hpp"
#include "report/suspect.hpp"

namespace tenure::tool {

constexpr double ns_per_ms = 1e6;

[[nodiscard]] bool is_young(std::string_view collection_name);

struct CpuCost {
  double ns = 0;
  bool is_estimate = false;
};

/// What the recording measured. What it did not is taken to have kept every GC thread busy.
[[nodiscard]] CpuCost cpu_cost(const Collection& collection, const Setup& setup);

/// The nearest-rank percentile of the pauses, from 0 to 100; 0 if there is no pause.
[[nodiscard]] double pause_percentile_ns(const Profile& profile, double percent);
/// The larger of that and the same percentile of the other delays, as in the heap's statistics.
[[nodiscard]] double delay_percentile_ns(const Profile& profile, double percent);

struct CollectionTotals {
  std::size_t count = 0;
  double pause_ns = 0;
  double elapsed_ns = 0;

  [[nodiscard]] double mean_pause_ns() const { return pause_ns / static_cast<double>(count); }
  [[nodiscard]] double mean_elapsed_ns() const { return elapsed_ns / static_cast<double>(count); }
};

struct Figures {
  std::map<std::string, CollectionTotals> by_name;
  double pause_ns = 0;
  double longest_pause_ns = 0;
  double stall_ns = 0;
  CpuCost cpu;
  double allocated_bytes = 0;           ///< 0 if the recording does not tell.
  std::optional<double> cpu_ns_per_gb;  ///< A GB is 2^30 bytes.
  std::optional<Growth> growth;
  std::optional<Suspect> suspect;
};

[[nodiscard]] Figures compute_figures(const Profile& profile);

/// Three significant digits and a unit, such as "12.5 ms" or "256 MiB".
[[nodiscard]] std::string format_time(double nanoseconds);
[[nodiscard]] std::string format_bytes(double bytes);
[[nodiscard]] std::string format_share(double share);

}  // namespace tenure::tool
