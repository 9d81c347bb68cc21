#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/units.hpp"

namespace tenure::gc {

/// Chooses how an audit covers the young generation, which is no matter of safety. A search reads
/// the dead too, and a walk only the living, but many times more slowly. So a walk is tried for as
/// long as a search would take, and after each failure more audits pass before the next try.
class AuditPolicy {
 public:
  /// What one worker searches in the time of a step.
  static constexpr std::size_t bytes_per_step = 32;
  /// A shorter walk would spend its time on the roots.
  static constexpr std::size_t least_steps = 32 * KiB;
  static constexpr unsigned longest_rest = 16;

  /// The limit of the walk to try first, or 0 for none.
  [[nodiscard]] std::size_t next_walk(std::size_t doubtful_bytes, unsigned workers) {
    if (has_targets_) return SIZE_MAX;  // A search would lead to one.
    const std::size_t steps = doubtful_bytes / bytes_per_step / workers;
    if (rest_left_ == 0) return steps < least_steps ? 0 : steps;
    --rest_left_;
    return 0;
  }

  void after_walk_gave_up() { rest_left_ = rest_ = std::clamp(2 * rest_, 1U, longest_rest); }
  void after_walk_ended(bool has_targets) {
    rest_ = 0;
    has_targets_ = has_targets;
  }

 private:
  bool has_targets_ = false;
  unsigned rest_ = 0;
  unsigned rest_left_ = 0;
};

}  // namespace tenure::gc
