#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/units.hpp"

namespace tenure::gc {

/// Runs only during pauses, so that any thread can tell how much of a wait they took.
class PauseClock {
 public:
  struct Reading {
    Instant time;
    Duration paused{};
    std::uint64_t pauses = 0;  ///< That have ended.

    [[nodiscard]] Duration unpaused_since(const Reading& earlier) const {
      return std::max((time - earlier.time) - (paused - earlier.paused), Duration{});
    }
  };

  // For the thread that makes the pause.
  void start(Instant now) { state_.store(state_.load() - now.time_since_epoch()); }
  void stop(Instant now) {
    state_.store(state_.load() + now.time_since_epoch());
    pauses_.fetch_add(1);
  }

  [[nodiscard]] Reading read() const {
    for (;;) {
      const Duration state = state_.load();
      const Instant now = Clock::now();
      if (state != state_.load()) continue;  // The thread lost its CPU in between.
      return {now, state < Duration{} ? state + now.time_since_epoch() : state, pauses_.load()};
    }
  }

 private:
  // The sum of the pauses that have ended. During one, its start is taken off, which makes the
  // whole negative.
  std::atomic<Duration> state_{};
  std::atomic<std::uint64_t> pauses_{0};
};

}  // namespace tenure::gc
