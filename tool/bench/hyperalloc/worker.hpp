#pragma once

#include <atomic>
#include <cstdint>

#include "bench/hyperalloc/store.hpp"
#include "bench/random.hpp"

namespace tenure::tool {

/// Allocates its share of the rate. Every new item waits in its queue, and some then go to the
/// store.
class alignas(64) Worker {  // A cache line apart from the next one.
 public:
  Worker(const HyperAllocSettings& settings, Store& store, Random random);

  /// The worker thread's loop, until the run's time is up or the crew stops.
  void run(const Crew& crew, Clock::time_point start);

  /// The sizes asked for so far, before rounding. Any thread may call this.
  [[nodiscard]] std::int64_t requested_bytes() const {
    return requested_bytes_.load(std::memory_order_relaxed);
  }

 private:
  void run_steadily(const Crew& crew, Clock::time_point start);
  void run_in_bursts(const Crew& crew, Clock::time_point start, double smoothness);
  [[nodiscard]] bool should_go_on(const Crew& crew, Seconds now) const;
  std::uint32_t draw_size();
  Item* allocate(std::uint32_t bytes);
  void retire(Item* item);

  const HyperAllocSettings& settings_;
  Store& store_;
  Random random_;
  std::int64_t bytes_per_second_;
  ItemQueue mid_lived_;
  std::uint32_t offer_interval_;
  std::uint32_t retired_since_offer_ = 0;
  std::atomic<std::int64_t> requested_bytes_ = 0;
};

}  // namespace tenure::tool
