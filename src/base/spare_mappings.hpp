#pragma once

#include <array>
#include <cstddef>

#include "base/address.hpp"
#include "base/units.hpp"

namespace tenure::gc {

/// Maps and unmaps memory, and keeps the latest that came back. So a pause that needs what the last
/// one did makes no system call. Not thread-safe.
class SpareMappings {
 public:
  static constexpr std::size_t most_spare_bytes = 4 * MiB;
  /// A mapping of just this size is aligned to it.
  static constexpr std::size_t aligned_bytes = 128 * KiB;

  /// Null if the system refuses. The memory may hold anything.
  [[nodiscard]] void* take(std::size_t bytes);
  void give_back(void* start, std::size_t bytes);
  void unmap_spares();

 private:
  Range remove(std::size_t index);

  std::array<Range, 48> spares_{};  // The oldest first.
  std::size_t count_ = 0;
  std::size_t spare_bytes_ = 0;
};

}  // namespace tenure::gc
