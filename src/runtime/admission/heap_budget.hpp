#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/estimate.hpp"
#include "base/units.hpp"

namespace tenure::gc {

/// Pauses scatter around their prediction, and the goal is for nearly all of them.
constexpr double aimed_share_of_goal = 0.6;

/// What a marking of the whole heap found the program to be using.
struct LiveData {
  std::size_t bytes = 0;
  std::size_t bytes_with_slots = 0;  ///< The part that has to be read to be traced.

  LiveData& operator+=(LiveData more) {
    bytes += more.bytes;
    bytes_with_slots += more.bytes_with_slots;
    return *this;
  }
};

/// The heap's memory policy: from the outcomes of collections to its capacity, its nursery, and
/// whether an old collection is due. It has no heap and no clock, so tests feed it any history.
///
/// Invariant bounded-by-live: only an exact measure of live data, which takes an old collection,
/// can raise the most that the capacity may be. Young collections move it below that bound.
class HeapBudget {
 public:
  /// How the old generation is collected, which decides how early that must begin.
  enum class OldStyle : std::uint8_t {
    paused,
    beside_young,  ///< The program runs on, and so do young collections.
    alone,         ///< The program runs on, and nothing that it allocates is freed meanwhile.
    only,          ///< Paused, and there are no young collections.
  };

  struct Terms {
    std::size_t min_bytes = 0;
    std::size_t max_bytes = 0;
    std::optional<std::size_t> nursery_bytes{};
    OldStyle old_style = OldStyle::paused;
    bool favours_throughput = false;
    /// The longest that a pause may be expected to take, for the sake of being cheaper.
    Seconds longest_pause = Seconds::max();
  };

  /// The heap at one time. The first two count from its creation.
  struct Moment {
    Seconds age{};
    std::size_t allocated_bytes = 0;
    std::size_t used_bytes = 0;
    std::size_t old_bytes = 0;
    std::size_t threads = 0;
  };

  struct YoungOutcome {
    Seconds cost{};
    std::size_t promoted_bytes = 0;
    std::size_t freed_bytes = 0;  ///< Of young pages.
  };

  struct OldOutcome {
    Seconds cost{};
    Seconds beside_program{};  ///< How long it took, if the program ran meanwhile.
    LiveData live;
    /// The pages that what it covered still takes, once any that it chose are evacuated.
    std::size_t kept_bytes = 0;
    /// Otherwise `live` has young survivors in it that only dead old objects may have kept.
    bool is_exact = true;
  };

  /// What the next young collection will need.
  struct CopyForecast {
    std::size_t aged_bytes = 0;  ///< Copies of what has survived before.
    double share_of_new = 0.0;   ///< Copies of new objects, as a share of the nursery.
  };

  explicit HeapBudget(const Terms& terms) : terms_{terms} {}

  void after_young(const YoungOutcome& outcome, const Moment& now);
  void after_old(const OldOutcome& outcome, const Moment& now);
  void set_min_bytes(std::size_t bytes) { terms_.min_bytes = bytes; }
  void set_max_bytes(std::size_t bytes) { terms_.max_bytes = bytes; }
  /// Gives up the room that is kept for the return of an earlier peak.
  void forget_peak();
  /// Raises the capacity by just enough for the program to go on while an old collection ends, and
  /// says whether it did. Collections take that back as they free memory.
  [[nodiscard]] bool lend(const Moment& now);

  [[nodiscard]] std::size_t capacity() const;
  [[nodiscard]] std::size_t kept_bytes() const { return kept_bytes_; }
  /// How much of `free_bytes` the nursery takes: all but what survivors will be copied into.
  [[nodiscard]] std::size_t nursery_within(std::size_t free_bytes, CopyForecast copies) const;
  [[nodiscard]] bool old_is_due(const Moment& now) const;
  /// Whether the next collection had better cover the whole heap at once than be a young one.
  [[nodiscard]] bool full_is_cheaper() const;
  /// Whether live data seems to have grown, which only an exact measure is believed about.
  [[nodiscard]] bool wants_exact_measure() const {
    return seems_to_grow_ && capacity() < terms_.max_bytes;
  }

 private:
  [[nodiscard]] std::size_t own_capacity() const;
  [[nodiscard]] std::size_t loan_needed(const Moment& now) const;
  void note_pace(Seconds cost, const Moment& now);
  [[nodiscard]] double generosity() const;
  [[nodiscard]] std::size_t base_room() const;
  [[nodiscard]] std::size_t worthwhile_bytes(LiveData live) const;
  [[nodiscard]] std::size_t most_room() const;
  [[nodiscard]] std::size_t balanced_room() const;
  [[nodiscard]] std::size_t growth(const Moment& now) const;
  [[nodiscard]] double old_price_seconds(std::size_t growth) const;
  [[nodiscard]] std::size_t used_after_young(const Moment& now) const;
  void compare_with_full(const YoungOutcome& outcome);
  [[nodiscard]] std::size_t needed_during_old(const Moment& now) const;
  [[nodiscard]] bool may_hide_a_drop(const Moment& now) const;

  Terms terms_;
  std::size_t room_ = 0;  // What the capacity has beyond `kept_bytes_`.
  std::size_t loan_ = 0;

  // From one young collection to the next.
  Moment last_young_;
  Estimate interval_seconds_;
  Estimate young_seconds_;
  Estimate allocated_bytes_;
  Estimate promoted_bytes_;
  Estimate retained_share_;  // Of what was allocated, the part that the collection did not free.
  unsigned young_to_skip_ = 0;
  unsigned young_skipped_last_ = 0;

  // As of the last old collection.
  std::size_t kept_bytes_ = 0;
  std::size_t latest_worthwhile_bytes_ = 0;
  std::size_t peak_worthwhile_bytes_ = 0;  // It fades with each old collection.
  bool seems_to_grow_ = true;
  std::size_t allocated_at_old_ = 0;
  std::size_t capacities_between_checks_ = 2;
  double old_seconds_per_byte_ = 1e-9;
  Estimate old_duration_per_byte_{1e-9};
  double rent_seconds_ = 0.0;
};

}  // namespace tenure::gc
