#include "report/growth.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

namespace tenure::tool {
namespace {

constexpr double least_rise = 1.1;
constexpr double least_growth_bytes = 1 << 20;
constexpr double level_share = 0.1;  ///< Of the rise before.

/// The lowest reading from `time_s` on. One may hold garbage, but none misses anything that lives.
HeapReading floor_from(const std::vector<HeapReading>& readings, double time_s) {
  const auto first = std::ranges::lower_bound(readings, time_s, {}, &HeapReading::time_s);
  return *std::ranges::min_element(first, readings.end(), {}, &HeapReading::used_bytes);
}

}  // namespace

std::optional<Growth> find_steady_growth(const Profile& profile) {
  std::vector<HeapReading> live;
  std::ranges::copy_if(profile.heap, std::back_inserter(live), &HeapReading::is_live_data);
  // A program whose old collections ceased early has stopped growing.
  if (live.empty() || live.back().time_s < profile.heap.back().time_s / 2) return {};

  const double third_s = (live.back().time_s - live.front().time_s) / 3;
  const HeapReading early = floor_from(live, live.front().time_s);
  const HeapReading middle = floor_from(live, live.front().time_s + third_s);
  const HeapReading late = floor_from(live, live.back().time_s - third_s);
  if (middle.used_bytes <= least_rise * early.used_bytes ||
      late.used_bytes <= least_rise * middle.used_bytes ||
      late.used_bytes - early.used_bytes < least_growth_bytes) {
    return {};
  }
  // A warm-up can span all the old collections. It ends level, and the program runs on without
  // them, whereas a leak that is level with a full heap needs ever more of them.
  const HeapReading& last = live.back();
  const bool ends_level =
      last.time_s - late.time_s >= third_s / 2 &&
      last.used_bytes - late.used_bytes < level_share * (late.used_bytes - middle.used_bytes);
  if (ends_level && profile.heap.back().time_s - last.time_s >= third_s) return {};
  return Growth{early, last};
}

}  // namespace tenure::tool
