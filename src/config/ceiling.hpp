// How large the heap may be, at the start and as a container's limit moves.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/units.hpp"
#include "config/plan.hpp"

namespace tenure {

/// The nearest size that a heap can have, rounding down.
[[nodiscard]] std::size_t fit_heap(std::size_t bytes);

[[nodiscard]] std::size_t heap_on_bare_machine(std::size_t machine_bytes);

/// The largest heap that is safe under a limit, when the process holds `other_bytes` outside it.
[[nodiscard]] std::size_t heap_within_limit(std::size_t limit_bytes, std::size_t other_bytes);

/// What counts against a limit.
struct MemoryUse {
  std::size_t heap_bytes;
  std::size_t other_bytes;      ///< The rest of the process.
  std::size_t neighbour_bytes;  ///< The rest of the group: processes, shared memory, the kernel.
};

/// The largest heap that is safe under a limit that others share. It is more than `small_bytes`
/// only if the neighbours have room to grow as well.
[[nodiscard]] std::size_t heap_beside_neighbours(std::size_t limit_bytes, const MemoryUse& use,
                                                 std::size_t small_bytes);

/// The maximum heap of the moment. One thread uses it at a time.
class Ceiling {
 public:
  /// Unless the heap grows under a limit, since its neighbours may be growing as fast.
  static constexpr Duration reading_lasts = std::chrono::milliseconds{20};

  explicit Ceiling(const Plan& plan);

  /// From a minimum that was given to the plan's reserve. May be less than the heap already holds.
  [[nodiscard]] std::size_t current(std::size_t heap_committed_bytes) noexcept {
    return current(heap_committed_bytes, Clock::now());
  }
  [[nodiscard]] std::size_t current(std::size_t heap_committed_bytes, Instant now) noexcept;

 private:
  struct Watched {
    MemoryBound bound;
    std::size_t neighbour_bytes = 0;
  };

  [[nodiscard]] bool is_fresh(std::size_t heap_committed_bytes, Instant now) const;
  [[nodiscard]] std::size_t measure(std::size_t heap_committed_bytes);
  void measure_process(std::size_t heap_committed_bytes);

  const Plan plan_;

  // The last reading. Each part of it stands while its file cannot be read.
  std::vector<Watched> watched_;
  std::size_t committed_bytes_ = 0;
  std::size_t other_bytes_ = 0;
  std::size_t peak_resident_bytes_;
  std::size_t bytes_;
  bool is_limited_ = false;
  std::optional<Instant> read_at_;
};

}  // namespace tenure
