#pragma once

#include <algorithm>
#include <cstddef>

#include "base/units.hpp"

namespace tenure::gc {

struct SizingSample {
  std::size_t capacity;
  std::size_t used_bytes;  ///< After the collection.
  double time_share;       ///< Of recent time, the part spent collecting.
};

/// The heap grows while collections take over 5% of the time, and shrinks while they take under 1%.
[[nodiscard]] constexpr std::size_t next_capacity(const SizingSample& now) {
  constexpr double costly = 0.05;
  constexpr double cheap = 0.01;
  const double factor = now.time_share > costly  ? std::min(now.time_share / costly, 2.0)
                        : now.time_share < cheap ? 0.9
                                                 : 1.0;
  // Past this, more room buys little, and a program that is only building its data would get it
  // all.
  const std::size_t generous = std::max(now.capacity, 4 * now.used_bytes + 256 * MiB);
  const std::size_t tight = now.used_bytes + now.used_bytes / 3 + 2 * MiB;
  return std::max(tight, std::min(scale(now.capacity, factor), generous));
}

/// What the heap shrinks to when the program asks for a collection.
[[nodiscard]] constexpr std::size_t fitted_capacity(std::size_t used_bytes) {
  return 3 * used_bytes + 16 * MiB;
}

/// The nursery takes all the room but what its survivors will be copied into.
[[nodiscard]] constexpr std::size_t nursery_within(std::size_t room, std::size_t copies_of_aged,
                                                   double copied_share_of_new) {
  constexpr double margin = 1.25;
  const std::size_t rest = saturating_subtract(room, scale(copies_of_aged, margin));
  return std::max(scale(rest, 1.0 / (1.0 + margin * copied_share_of_new)), room / 2);
}

/// Decides when the old generation is worth collecting.
///
/// What has been promoted takes room from the nursery, and so makes young collections more
/// frequent. That is rent; an old collection is the purchase, made once the rent has added up to
/// its price.
class OldTrigger {
 public:
  struct Sample {
    std::size_t capacity;
    std::size_t old_bytes;
    bool can_grow;
  };

  void after_young(Duration cost, const Sample& now) {
    rent_ += Seconds{cost}.count() * std::min(1.0, share(growth(now), room(now)));
  }
  void after_old(Duration cost, std::size_t old_bytes) {
    rent_ = 0.0;
    baseline_ = old_bytes;
    seconds_per_byte_ = Seconds{cost}.count() / static_cast<double>(old_bytes + least_bytes);
  }

  [[nodiscard]] bool is_due(const Sample& now) const {
    const std::size_t expected_live = baseline_ + growth(now) / 2;
    if (rent_ > seconds_per_byte_ * static_cast<double>(expected_live + least_bytes)) return true;
    if (now.can_grow) return growth(now) > std::max({baseline_, 4 * least_bytes, room(now) / 2});
    const std::size_t least_nursery = std::min(now.capacity / 8, room(now) / 2);
    return growth(now) > room(now) - least_nursery;
  }

  /// What has become old since the last old collection.
  [[nodiscard]] std::size_t growth(const Sample& now) const {
    return saturating_subtract(now.old_bytes, baseline_);
  }

 private:
  static constexpr std::size_t least_bytes = 4 * MiB;

  [[nodiscard]] std::size_t room(const Sample& now) const {
    return saturating_subtract(now.capacity, baseline_);
  }

  std::size_t baseline_ = 0;
  double rent_ = 0.0;
  double seconds_per_byte_ = 1e-9;
};

}  // namespace tenure::gc
