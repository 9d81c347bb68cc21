#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>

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
  [[gnu::cold, gnu::noinline]] void count_pass() {
    if (passes_.fetch_add(1, std::memory_order_relaxed) % period_ != 0) return;
    std::this_thread::sleep_for(std::chrono::microseconds{20});
  }

  const std::size_t period_;
  std::atomic<std::size_t> passes_{0};
};

}  // namespace tenure::gc
