#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "base/units.hpp"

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

/// How much the program may allocate before the pacer looks again.
[[nodiscard]] constexpr std::size_t pacing_step(std::size_t capacity) {
  return std::clamp(capacity / 128, 64 * KiB, 8 * MiB);
}

/// As late as one worker can still finish in time: the longer objects are left, the more have died.
[[nodiscard]] constexpr bool should_start_cycle(const PacingSample& now) {
  constexpr double safety_factor = 1.5;
  if (now.new_bytes < std::min(now.capacity / 16, now.free_bytes)) return false;
  // A cycle also has fixed delays, such as its thread waiting for a CPU.
  const std::size_t spare_bytes = now.capacity / 16 + pacing_step(now.capacity);
  return static_cast<double>(saturating_subtract(now.free_bytes, spare_bytes)) <=
         now.needed_bytes() * safety_factor;
}

/// Whether old garbage may be about to leave too little room to run a major cycle in. `major` is
/// the sample for one, and `growth` what has become old since the last.
[[nodiscard]] constexpr bool is_last_chance_for_major(const PacingSample& major,
                                                      std::size_t old_bytes, std::size_t growth) {
  const std::size_t room = saturating_subtract(major.capacity, old_bytes);
  return growth > room && 3 * major.needed_bytes() > static_cast<double>(room);
}

/// The fewest that finish before the memory runs out.
[[nodiscard]] inline unsigned workers_for_cycle(const PacingSample& now) {
  const double needed = std::ceil(now.needed_bytes() / static_cast<double>(now.free_bytes + 1));
  return static_cast<unsigned>(std::clamp<double>(needed, 1.0, now.most_workers));
}

}  // namespace tenure::gc
