#include "report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace tenure::tool {
namespace {

constexpr double bytes_per_gb = 1 << 30;

bool has_concurrent_phases(std::string_view name) {
  return name.starts_with('Z') || name.starts_with("Shenandoah") || name == "G1Old" ||
         name == "ConcurrentMarkSweep";
}

double heap_growth(const Profile& profile) {
  double growth = 0;
  for (std::size_t i = 1; i < profile.heap.size(); ++i) {
    growth += std::max(0.0, profile.heap[i].used_bytes - profile.heap[i - 1].used_bytes);
  }
  return growth;
}

/// Samples may be switched off, and the heap's growth misses what is freed meanwhile. Both can
/// only fall short, so the larger is nearer.
double allocated_bytes(const Profile& profile) {
  return std::max(total_of(profile.allocations.bytes_by_type), heap_growth(profile));
}

double percentile(const std::vector<double>& sorted, double percent) {
  if (sorted.empty()) return 0;
  const double rank = std::ceil(percent * static_cast<double>(sorted.size()) / 100);
  return sorted[static_cast<std::size_t>(std::max(rank, 1.0)) - 1];
}

std::string with_unit(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= step && unit + 1 != units.end(); ++unit) value /= step;
  return value >= 999.5 ? fmt::format("{:.0f} {}", value, *unit)
                        : fmt::format("{:.3g} {}", value, *unit);
}

}  // namespace

bool is_young(std::string_view name) {
  return name.ends_with("New") || name.ends_with("Minor") || name.ends_with("Young") ||
         name == "ParallelScavenge";
}

CpuCost cpu_cost(const Collection& collection, const Setup& setup) {
  const bool is_concurrent = has_concurrent_phases(collection.name);
  if (collection.recorded_cpu_ns && (setup.is_tenure || !is_concurrent)) {
    return {*collection.recorded_cpu_ns, false};
  }
  const double pause_threads = collection.name == "SerialOld" ? 1 : setup.parallel_threads;
  const double paused = collection.recorded_cpu_ns.value_or(collection.pause_ns * pause_threads);
  const double running = is_concurrent ? collection.elapsed_ns - collection.pause_ns : 0;
  return {paused + std::max(0.0, running) * setup.concurrent_threads, true};
}

double pause_percentile_ns(const Profile& profile, double percent) {
  return percentile(profile.pauses_ns, percent);
}

double delay_percentile_ns(const Profile& profile, double percent) {
  return std::max(percentile(profile.pauses_ns, percent), percentile(profile.delays_ns, percent));
}

Figures compute_figures(const Profile& profile) {
  Figures figures;
  for (const Collection& collection : profile.collections) {
    CollectionTotals& totals = figures.by_name[collection.name];
    ++totals.count;
    totals.pause_ns += collection.pause_ns;
    totals.elapsed_ns += collection.elapsed_ns;
    figures.pause_ns += collection.pause_ns;
    const CpuCost cost = cpu_cost(collection, profile.setup);
    figures.cpu.ns += cost.ns;
    figures.cpu.is_estimate |= cost.is_estimate;
  }
  for (const Stall& stall : profile.stalls) figures.stall_ns += stall.duration_ns;
  figures.longest_pause_ns = pause_percentile_ns(profile, 100);
  figures.allocated_bytes = allocated_bytes(profile);
  if (figures.allocated_bytes > 0) {
    figures.cpu_ns_per_gb = figures.cpu.ns / (figures.allocated_bytes / bytes_per_gb);
  }
  figures.growth = find_steady_growth(profile);
  figures.suspect = find_suspect(profile.live, figures.growth.has_value());
  return figures;
}

std::string format_time(double nanoseconds) {
  return with_unit(nanoseconds / ns_per_ms, 1000, {"ms", "s"});
}

std::string format_bytes(double bytes) {
  return with_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_share(double share) { return fmt::format("{:.3g}%", 100 * share); }

}  // namespace tenure::tool
