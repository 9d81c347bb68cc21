#include "report/page.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "report/figures.hpp"
#include "report/flame.hpp"
#include "report/summary.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t max_points = 2000;
constexpr std::size_t max_types = 200;
constexpr std::size_t max_flame_nodes = 3000;
constexpr double bytes_per_mib = 1 << 20;

using Point = std::array<double, 2>;

/// A long series keeps the lowest and the highest point of each stretch, so no spike is lost.
std::vector<Point> thinned(std::vector<Point> points) {
  if (points.size() <= max_points) return points;
  constexpr std::size_t stretches = max_points / 2;
  const auto edge = [&](std::size_t i) { return points.data() + i * points.size() / stretches; };
  std::vector<Point> kept;
  for (std::size_t i = 0; i < stretches; ++i) {
    const auto [lowest, highest] = std::ranges::minmax_element(
        edge(i), edge(i + 1), {}, [](const Point& point) { return point[1]; });
    kept.push_back(*std::min(lowest, highest));
    kept.push_back(*std::max(lowest, highest));
  }
  return kept;
}

Json generation_series(const Profile& profile, bool young) {
  std::vector<Point> pauses;
  std::vector<Point> elapsed_against_pause;
  for (const Collection& collection : profile.collections) {
    if (is_young(collection.name) != young) continue;
    const double pause_ms = collection.pause_ns / ns_per_ms;
    pauses.push_back({collection.start_s, pause_ms});
    elapsed_against_pause.push_back({pause_ms, collection.elapsed_ns / ns_per_ms});
  }
  std::ranges::sort(elapsed_against_pause);
  return {{"pauses", thinned(std::move(pauses))},
          {"elapsed", thinned(std::move(elapsed_against_pause))}};
}

std::vector<Point> cumulative_cpu(const Profile& profile) {
  std::vector<Point> points;
  for (const Collection& collection : profile.collections) {
    points.push_back({collection.start_s + collection.elapsed_ns / 1e9,
                      cpu_cost(collection, profile.setup).ns / ns_per_ms});
  }
  std::ranges::sort(points);
  for (std::size_t i = 1; i < points.size(); ++i) points[i][1] += points[i - 1][1];
  return thinned(std::move(points));
}

std::vector<Point> heap_in_use(const Profile& profile, bool only_live_data) {
  std::vector<Point> points;
  for (const HeapReading& reading : profile.heap) {
    if (only_live_data && !reading.is_live_data) continue;
    points.push_back({reading.time_s, reading.used_bytes / bytes_per_mib});
  }
  return thinned(std::move(points));
}

std::vector<Point> stalls(const Profile& profile) {
  std::vector<Point> points;
  for (const Stall& stall : profile.stalls) {
    points.push_back({stall.start_s, stall.duration_ns / ns_per_ms});
  }
  return thinned(std::move(points));
}

std::vector<Point> percentiles(const Profile& profile) {
  std::vector<Point> points;
  if (profile.pauses_ns.empty()) return points;
  for (const double percent : {50.0, 75.0, 90.0, 95.0, 99.0, 99.9, 100.0}) {
    points.push_back({percent, pause_percentile_ns(profile, percent) / ns_per_ms});
  }
  return points;
}

Json largest_types(const Profile& profile) {
  using Entry = std::pair<std::string, double>;
  std::vector<Entry> types{profile.allocations.bytes_by_type.begin(),
                           profile.allocations.bytes_by_type.end()};
  std::ranges::stable_sort(types, std::greater{}, &Entry::second);
  types.resize(std::min(types.size(), max_types));
  Json list = Json::array();
  for (const auto& [name, bytes] : types) {
    list.push_back({{"name", name}, {"mib", bytes / bytes_per_mib}});
  }
  return list;
}

Json size_classes(const Profile& profile) {
  Json list = Json::array();
  for (const auto& [size, placement] : profile.allocations.bytes_by_size) {
    list.push_back({{"size", size},
                    {"name", format_bytes(size)},
                    {"inside", placement.inside_bytes / bytes_per_mib},
                    {"outside", placement.outside_bytes / bytes_per_mib}});
  }
  return list;
}

std::vector<double> numa_percentages(const Profile& profile) {
  if (!profile.numa) return {};
  const auto [bytes, same_node_bytes, local_worker_bytes] = *profile.numa;
  return {100 * same_node_bytes / bytes, 100 * local_worker_bytes / bytes};
}

Json flame_boxes(const Profile& profile) {
  Json list = Json::array();
  for (const FlameBox& box : lay_out_flames(profile.allocations.calls, max_flame_nodes)) {
    list.push_back({box.name, box.kind, box.depth, box.start_bytes, box.bytes});
  }
  return list;
}

Json page_data(const Profile& profile) {
  return {{"summary", summary_json(profile)},         {"young", generation_series(profile, true)},
          {"old", generation_series(profile, false)}, {"cpu", cumulative_cpu(profile)},
          {"heap", heap_in_use(profile, false)},      {"live", heap_in_use(profile, true)},
          {"percentiles", percentiles(profile)},      {"stalls", stalls(profile)},
          {"types", largest_types(profile)},          {"sizes", size_classes(profile)},
          {"numa", numa_percentages(profile)},        {"flames", flame_boxes(profile)}};
}

/// In JSON a '<' occurs only in strings. Without one, no name can end the script element.
std::string safe_in_html(std::string_view json) {
  std::string safe;
  for (const char letter : json) safe += letter == '<' ? "\\u003c" : std::string_view{&letter, 1};
  return safe;
}

}  // namespace

std::string render_page(std::span<const Profile> profiles) {
  Json data = Json::array();
  for (const Profile& profile : profiles) data.push_back(page_data(profile));
  constexpr std::string_view slot = "{{recordings}}";
  return std::string{page_template}.replace(page_template.find(slot), slot.size(),
                                            safe_in_html(dump(data, -1)));
}

}  // namespace tenure::tool
