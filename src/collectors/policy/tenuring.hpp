#pragma once

#include <array>
#include <cstddef>

#include "heap/page.hpp"

namespace tenure::gc {

/// What a young collection found on the movable pages of each age.
class AgeTable {
 public:
  struct Cohort {
    std::size_t bytes_before = 0;
    std::size_t live_bytes = 0;
    std::size_t stranded_bytes = 0;  ///< Garbage on pages that had survivors.
  };

  /// `page` is as it was before the collection.
  void add(const Page& page, std::size_t live_bytes) {
    if (!page.is_young() || !page.can_move_objects()) return;
    Cohort& cohort = cohorts_[page.age];
    cohort.bytes_before += page.live_bytes;
    cohort.live_bytes += live_bytes;
    if (live_bytes != 0) cohort.stranded_bytes += page.range.size() - live_bytes;
  }
  [[nodiscard]] const Cohort& operator[](Age age) const { return cohorts_[age]; }

 private:
  std::array<Cohort, old_age> cohorts_{};
};

/// Learns from each young collection when to promote, and which survivors are worth copying.
class Tenuring {
 public:
  Tenuring();

  /// Each age in use costs partly filled pages, so a small heap passes a low `oldest`.
  void learn(const AgeTable& found, Age oldest);

  /// Survivors of this age or more are promoted.
  [[nodiscard]] Age threshold() const { return threshold_; }
  [[nodiscard]] double survival(Age age) const { return survival_[age]; }
  /// Whether survivors of this age lie so close together that copying would free little more.
  [[nodiscard]] bool is_clustered(Age age) const { return is_clustered_[age]; }

  [[nodiscard]] bool is_worth_copying(const Page& page) const;
  [[nodiscard]] std::size_t expected_live_bytes(const Page& page, std::size_t nursery_bytes) const;
  /// The age of a young page's survivors, if they are copied and if they stay.
  [[nodiscard]] Age age_of_copies(const Page& page) const;
  [[nodiscard]] Age age_in_place(const Page& page) const;

 private:
  [[nodiscard]] double survival_in(std::size_t nursery_bytes) const;

  Age threshold_ = 2;
  std::size_t total_survivals_ = 0;  // In a row.
  std::size_t new_survivor_bytes_ = 0;
  std::array<double, old_age> survival_{};
  std::array<bool, old_age> is_clustered_{};
};

}  // namespace tenure::gc
