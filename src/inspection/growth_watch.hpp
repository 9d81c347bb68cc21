#pragma once

#include <algorithm>
#include <cstddef>

#include "base/units.hpp"

namespace tenure::inspection {

/// Decides when a recording learns what holds the live data. That takes a pause of its own, so it
/// is done only while the data grows, and only where the pause is short.
class GrowthWatch {
 public:
  /// On the high side, as a walk misses the cache for most objects of a large heap.
  static constexpr Duration time_per_object = std::chrono::nanoseconds{60};
  /// Looks take at most one part in so many of the time.
  static constexpr int rarity = 500;

  explicit constexpr GrowthWatch(Duration longest_pause) : longest_pause_{longest_pause} {}

  /// After each census.
  [[nodiscard]] constexpr bool is_look_due(std::size_t objects, std::size_t bytes, Instant now) {
    const Duration pause = time_per_object * static_cast<Duration::rep>(objects);
    if (bytes_before_ == 0 || bytes < bytes_before_) {
      bytes_before_ = bytes;
      since_ = std::min(since_, now);
    }
    if (bytes <= bytes_before_ + bytes_before_ / 10 || pause > longest_pause_ ||
        now - since_ < rarity * pause) {
      return false;
    }
    bytes_before_ = bytes;
    since_ = now;
    return true;
  }

 private:
  Duration longest_pause_;
  std::size_t bytes_before_ = 0;    // The least since the last look.
  Instant since_ = Instant::max();  // That look, or else the first census.
};

}  // namespace tenure::inspection
