#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>

#include "base/cancellation.hpp"
#include "base/units.hpp"

namespace tenure::gc {

/// Holds a thread back where another could slip in, as `--delay-every` asks.
class RaceDelay {
 public:
  explicit RaceDelay(std::size_t period) : period_{period} {}

  void maybe() {
    if (period_ != 0) [[unlikely]]
      count_pass();
  }

 private:
  // Some windows are passed for every slot, so delays keep their distance.
  [[gnu::cold, gnu::noinline]] void count_pass() {
    using namespace std::chrono_literals;
    if (passes_.fetch_add(1, std::memory_order_relaxed) % period_ != 0) return;
    static constinit thread_local Instant next_allowed;
    if (Clock::now() < next_allowed) return;
    const CancellationDeferred deferred;
    std::this_thread::sleep_for(20us);
    next_allowed = Clock::now() + 100us;
  }

  const std::size_t period_;
  std::atomic<std::size_t> passes_{0};
};

}  // namespace tenure::gc
