#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "base/estimate.hpp"
#include "base/units.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// Learns what pauses cost. All their work is counted in one unit, about that of tracing an object,
/// so that a few samples are enough.
class PauseModel {
 public:
  struct Sample {
    Duration pause;
    WorkCounts work;
    std::size_t pages;
    std::size_t nursery_bytes;  ///< Allocated since the pause before.
    double old_units = 0.0;     ///< What its old pages were predicted to add.
    RootCost roots{};
    double share_left_young = 0.0;  ///< Of its survivors, which the next pause may trace again.
  };

  /// An old page that a mixed pause could take.
  struct OldPage {
    std::size_t garbage_bytes;
    std::size_t live_bytes;
    std::size_t live_objects;
    std::size_t incoming_slots;

    [[nodiscard]] double units() const;
    /// Garbage per predicted time.
    [[nodiscard]] double yield() const { return static_cast<double>(garbage_bytes) / units(); }
  };

  void learn(const Sample& sample);

  /// What roots take of every pause, whatever the nursery.
  [[nodiscard]] Seconds root_time() const { return std::min(root_times_[0], root_times_[1]); }
  /// Without those.
  [[nodiscard]] Seconds predict(std::size_t nursery_bytes, double old_units = 0.0) const;
  /// The largest nursery whose pause should fit in `goal`, and about do so if all of it
  /// survives.
  [[nodiscard]] std::size_t nursery_for(Seconds goal) const;
  /// How many remembered slots should fit in `goal`.
  [[nodiscard]] std::size_t slots_for(Seconds goal) const;
  /// How many of the pages, which are sorted by yield, fit in the same pause as the nursery and in
  /// `room`. Time never cuts it to none, or mixed pauses would not end.
  [[nodiscard]] std::size_t old_pages_for(std::span<const OldPage> best_first, Seconds goal,
                                          std::size_t nursery_bytes, std::size_t room) const;

 private:
  [[nodiscard]] double units_per_nursery_byte() const;
  [[nodiscard]] Seconds time_beside_roots(Seconds goal) const;

  // The guesses are a cold cache, and small objects that all survive.
  Estimate seconds_per_unit_{12e-9};
  Estimate seconds_per_slot_{24e-9};  // From the pauses that did little else.
  // The latest. One that stands alone may be the scheduler's.
  std::array<Seconds, 2> root_times_{};
  double last_units_per_byte_ = 1.0 / 40;
  double surviving_units_ = 0.0;
  Estimate young_units_;
  Estimate nursery_bytes_{1.0};
  std::size_t largest_tried_ = 0;
};

}  // namespace tenure::gc
