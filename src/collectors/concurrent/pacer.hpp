#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "base/units.hpp"
#include "runtime/admission/allowance.hpp"

namespace tenure::gc {

struct PacingSample {
  std::size_t free_bytes;
  std::size_t capacity;
  std::size_t new_bytes;  ///< Allocated since the last cycle began.
  double allocated_bytes_per_second;
  Seconds cycle_work;  ///< What a cycle that began now would take one worker.
  unsigned most_workers;

  /// What the program would allocate during that cycle.
  [[nodiscard]] constexpr double needed_bytes() const {
    return allocated_bytes_per_second * cycle_work.count();
  }
};

/// As late as one worker can still finish in time: the longer objects are left, the more have died.
[[nodiscard]] constexpr bool should_start_cycle(const PacingSample& now) {
  constexpr double safety_factor = 1.5;
  if (now.new_bytes < std::min(now.capacity / 16, now.free_bytes)) return false;
  // A cycle also has fixed delays, such as its thread waiting for a CPU.
  const std::size_t spare_bytes = now.capacity / 16 + pacing_step(now.capacity);
  return static_cast<double>(saturating_subtract(now.free_bytes, spare_bytes)) <=
         now.needed_bytes() * safety_factor;
}

/// The fewest that finish before the memory runs out.
[[nodiscard]] inline unsigned workers_for_cycle(const PacingSample& now) {
  const double needed = std::ceil(now.needed_bytes() / static_cast<double>(now.free_bytes + 1));
  return static_cast<unsigned>(std::clamp<double>(needed, 1.0, now.most_workers));
}

}  // namespace tenure::gc
