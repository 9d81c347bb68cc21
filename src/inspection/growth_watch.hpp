#pragma once

#include <algorithm>
#include <cstddef>

#include "base/units.hpp"
#include "runtime/admission/heap_budget.hpp"

namespace tenure::inspection {

/// Decides when a recording learns what holds the live data. That takes a pause of its own, so it
/// is done only while the data grows, and only where the pause is short.
class GrowthWatch {
 public:
  /// On the high side, as a walk misses the cache for most objects of a large heap.
  static constexpr Duration time_per_object = std::chrono::nanoseconds{60};
  static constexpr Duration time_per_slot = std::chrono::nanoseconds{20};
  /// Looks take at most one part in so many of the time.
  static constexpr int rarity = 500;

  explicit constexpr GrowthWatch(Duration longest_pause) : longest_pause_{longest_pause} {}

  [[nodiscard]] constexpr Duration longest_pause() const { return longest_pause_; }

  /// After each census.
  [[nodiscard]] constexpr bool is_look_due(std::size_t objects, gc::LiveData live, Instant now) {
    const std::size_t bytes = live.bytes;
    const Duration pause =
        std::max(time_per_object * static_cast<Duration::rep>(objects),
                 time_per_slot * static_cast<Duration::rep>(live.bytes_with_slots / word_bytes));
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
