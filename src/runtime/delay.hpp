#pragma once

#include <array>
#include <cstddef>
#include <mutex>

#include "runtime/turn.hpp"
#include "runtime/world.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// What a heap's delays are timed against, and reported to.
struct DelayLog {
  const World& world;
  EventSink& events;
};

/// The clock on one wait of one of the program's threads, as that thread feels it. It is reported
/// unless a single pause, which reports itself, explains it.
class Delay {
 public:
  /// Time that nothing else is charged with goes to `cause`. `bytes` is what the thread asked for.
  Delay(DelayLog log, DelayCause cause, std::size_t bytes = 0);
  Delay(const Delay&) = delete;
  Delay& operator=(const Delay&) = delete;
  ~Delay();

  [[nodiscard]] Instant start() const { return start_.time; }

  /// The thread has waited for work that is otherwise done beside the program. That explains its
  /// time in any queue too, and is reported however short.
  void note_stall(DelayCause cause);

  /// Charges a part of this thread's delay, if it has one, to a cause. Parts do not nest.
  class Part {
   public:
    explicit Part(DelayCause cause);
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part();

    /// Has it reported however short.
    void insist() const;

   private:
    Delay* delay_;
    DelayCause cause_;
    PauseClock::Reading start_;
  };

 private:
  [[nodiscard]] Duration& spent_on(DelayCause cause) {
    return spent_[static_cast<std::size_t>(cause)];
  }

  DelayLog log_;
  DelayCause cause_;
  std::size_t bytes_;
  Delay* outer_;  // A finalizer that runs inside a delay may allocate.
  PauseClock::Reading start_;
  std::array<Duration, delay_cause_count> spent_{};  // Outside pauses.
  bool is_stalled_ = false;
  bool must_report_ = false;
};

/// Takes a turn, and charges the wait for it to this thread's delay.
[[nodiscard]] inline std::unique_lock<Turn> queue_for(Turn& turn) {
  const Delay::Part part{DelayCause::queue};
  return std::unique_lock{turn};
}

}  // namespace tenure::gc
