#pragma once

#include <algorithm>
#include <optional>

#include "runtime/collector.hpp"

namespace tenure::gc {

/// A thread may lose the memory that was freed for it to others, but it does not try for ever.
constexpr unsigned most_last_resorts = 8;

/// How far collections have gone for one request, and when to give it up.
class Ladder {
 public:
  /// The rung to try now that the last has not helped, or none if the request must fail.
  /// `was_robbed` says that other threads may have taken what that one freed.
  [[nodiscard]] constexpr std::optional<Rung> next(bool was_robbed) {
    if (!has_begun_) {
      has_begun_ = true;
    } else if (rung_ == Rung::thorough) {
      if (!was_robbed || ++repeated_last_resorts_ >= most_last_resorts) return std::nullopt;
    } else if (!was_robbed || ++thefts_ > most_thefts) {
      rung_ = rung_ == Rung::young ? Rung::old : Rung::thorough;
    }
    return rung_;
  }

  /// A collector may do more than it was asked to.
  constexpr void note_reached(Rung rung) { rung_ = std::max(rung_, rung); }

  /// Starts again, since finalizers have let go of objects that the last collection had to keep.
  /// They may do so for ever, so in the end it refuses.
  [[nodiscard]] constexpr bool restart() {
    rung_ = Rung::young;
    has_begun_ = false;
    return ++restarts_ <= most_last_resorts;
  }

 private:
  static constexpr unsigned most_thefts = 2;

  Rung rung_ = Rung::young;
  bool has_begun_ = false;
  unsigned thefts_ = 0;
  unsigned restarts_ = 0;
  unsigned repeated_last_resorts_ = 0;
};

}  // namespace tenure::gc
