// How large the heap may be, at the start and as a container's limit moves.
#pragma once

#include <cstddef>
#include <optional>

#include "base/units.hpp"
#include "config/plan.hpp"

namespace tenure {

/// The nearest size that a heap can have, rounding down.
[[nodiscard]] std::size_t fit_heap(std::size_t bytes);

[[nodiscard]] std::size_t heap_on_bare_machine(std::size_t machine_bytes);

/// The largest heap that is safe under a limit, when the process holds `other_bytes` outside it.
[[nodiscard]] std::size_t heap_within_limit(std::size_t limit_bytes, std::size_t other_bytes);

/// The maximum heap of the moment. One thread uses it at a time.
class Ceiling {
 public:
  static constexpr Duration reading_lasts = std::chrono::milliseconds{20};

  explicit Ceiling(const Plan& plan);

  /// From the plan's minimum to its reserve. May be less than the heap already holds.
  [[nodiscard]] std::size_t current(std::size_t heap_committed_bytes) noexcept {
    return current(heap_committed_bytes, Clock::now());
  }
  [[nodiscard]] std::size_t current(std::size_t heap_committed_bytes, Instant now) noexcept;

 private:
  [[nodiscard]] std::size_t measure(std::size_t heap_committed_bytes) const;

  const Plan plan_;
  std::size_t bytes_;
  std::optional<Instant> read_at_;
};

}  // namespace tenure
