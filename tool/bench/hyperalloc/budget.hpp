// How fast HyperAlloc may allocate and prune. Times count from the start of the run, and no class
// here reads a clock.
#pragma once

#include <cstdint>

#include "bench/clock.hpp"

namespace tenure::tool {

/// A balance of bytes that is credited once a period. Unused credit accumulates, so a thread that
/// was held up runs flat out until it has caught up.
class Budget {
 public:
  /// Over `ramp_up`, the credit rises from nothing along half a cosine, and does not accumulate.
  Budget(double bytes_per_period, Seconds period, Seconds ramp_up = {});

  /// Whether the balance is above zero, after every credit that is due.
  [[nodiscard]] bool allows(Seconds now);
  /// Debt beyond a tenth of one credit is forgiven.
  void charge(std::int64_t bytes);

 private:
  [[nodiscard]] double credit_at(Seconds time) const;

  double credit_;
  Seconds period_;
  Seconds ramp_up_;
  Seconds next_credit_;
  double balance_;
};

/// The bursty allocator's bucket: it holds one second's bytes, and is refilled once a second.
class Bucket {
 public:
  explicit Bucket(std::int64_t bytes_per_second)
      : capacity_{bytes_per_second}, level_{bytes_per_second} {}

  /// Takes `wanted` bytes, or else `least`, or else none, and returns how many.
  [[nodiscard]] std::uint32_t take(std::uint32_t wanted, std::uint32_t least, Seconds now);

 private:
  std::int64_t capacity_;
  std::int64_t level_;
  Seconds filled_at_{};
};

}  // namespace tenure::tool
