// When that which objects own outside the heap calls for a collection.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/units.hpp"
#include "runtime/collector.hpp"

namespace tenure::gc {

/// Follows one thing that finalizers may release, such as bytes or descriptors.
///
/// Dead owners give it back only when their finalizers run, some time after a collection. So growth
/// is measured from the lowest amount since that collection, not from the amount at its end.
class Pressure {
 public:
  struct Sample {
    std::size_t amount = 0;
    std::size_t least_growth = 0;  ///< That is worth a collection, while the limit is far.
    std::size_t limit = SIZE_MAX;  ///< At which the program would fail.
    /// That is worth an old collection. A heap with much live data is dear to collect.
    std::size_t least_old_growth = 0;
    Duration time{};
  };

  void note(const Sample& sample) {
    if (sample.time >= excused_until_ || sample.limit != latest_.limit) excused_ = 0;
    latest_ = sample;
    floor_ = std::min(floor_, sample.amount);
    old_floor_ = std::min(old_floor_, sample.amount);
  }

  /// Each collection that does not help puts off the next by a quarter of what there is, but never
  /// by more than half of what is left. At the limit nothing can grow, so time alone brings the
  /// next.
  [[nodiscard]] bool calls_for_collection() const {
    if (is_at_limit() && excused_ < latest_.amount) return true;
    const std::size_t base = std::max(floor_, excused_);
    const std::size_t step = std::min(std::max(latest_.least_growth, base / 4), left_at(base) / 2);
    return latest_.amount > base && latest_.amount - base >= step;
  }

  /// What young collections could not free belongs to old objects. So may what was in use at the
  /// last old collection, which is tried again ever more rarely.
  [[nodiscard]] bool blames_old_objects() const {
    if (floor_ == unknown) return false;
    if (is_at_limit()) return true;
    const std::size_t step =
        std::min(std::max({latest_.least_growth, latest_.least_old_growth, old_floor_ / 2}),
                 left_at(old_floor_) / 4);
    return floor_ - old_floor_ > step || young_in_a_row_ >= young_before_old_;
  }

  /// A collection begins, for this reason or for another.
  void note_collection(Rung rung) {
    if (floor_ == unknown) return;
    const bool keeps_much = floor_ > 2 * latest_.least_growth;
    if (!keeps_much) young_before_old_ = fewest_young_before_old;
    if (young_in_a_row_ >= young_before_old_) young_before_old_ *= 2;
    young_in_a_row_ = keeps_much && rung == Rung::young ? young_in_a_row_ + 1 : 0;
    floor_ = before_collection_ = latest_.amount;
    if (rung != Rung::young) old_floor_ = floor_;
    excused_ = 0;
  }

  /// Its finalizers have run, and a sample has been taken since. If they released little, the
  /// program itself needs this much, and for a while it may come back to that without a collection.
  void note_outcome() {
    if (latest_.amount + latest_.least_growth / 4 <= before_collection_) return;
    excused_ = latest_.amount;
    excused_until_ = latest_.time + excuse_lasts;
  }

 private:
  static constexpr std::size_t unknown = SIZE_MAX;
  static constexpr std::uint64_t fewest_young_before_old = 8;
  static constexpr Duration excuse_lasts = std::chrono::seconds{1};

  [[nodiscard]] bool is_at_limit() const { return latest_.amount >= latest_.limit; }
  [[nodiscard]] std::size_t left_at(std::size_t amount) const {
    return saturating_subtract(latest_.limit, amount);
  }

  Sample latest_;
  std::size_t floor_ = unknown;      // The lowest amount since the last collection,
  std::size_t old_floor_ = unknown;  // and since the last old one.
  std::size_t before_collection_ = 0;
  std::size_t excused_ = 0;
  Duration excused_until_{};
  std::uint64_t young_in_a_row_ = 0;
  std::uint64_t young_before_old_ = fewest_young_before_old;
};

/// How many more objects with finalizers may be made before the descriptors are counted again, when
/// the last `owners` of them opened `opened` and `left` remain. At that rate, or at one each, they
/// take a quarter of those.
[[nodiscard]] constexpr std::size_t owners_between_counts(std::size_t owners, std::size_t opened,
                                                          std::size_t left) {
  constexpr std::size_t most = 4096;
  owners = std::max<std::size_t>(owners, 1);
  const std::size_t each = std::max<std::size_t>(divide_up(opened, owners), 1);
  return std::clamp<std::size_t>(left / (4 * each), 1, std::min(2 * owners, most));
}

}  // namespace tenure::gc
