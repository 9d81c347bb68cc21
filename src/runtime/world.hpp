#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>

#include "base/list.hpp"
#include "base/units.hpp"
#include "heap/slot.hpp"
#include "platform/threads.hpp"
#include "runtime/pause_clock.hpp"

namespace tenure::gc {

class Mutator;

/// What the barriers are to do. It changes only in a pause.
struct BarrierState {
  Colours colours;
  bool is_marking = false;  ///< Overwritten references go to the marker.
};

/// The threads in a heap, and the safepoint that stops them all. Those that do not come to it soon
/// are preempted. It outlives its heap for as long as one of them has not noticed that.
class World {
 public:
  /// A thread that takes longer than `warn_after` to stop is named in a warning.
  /// `preempts_first` gives threads no chance to stop by themselves, as `--stop-anywhere` asks.
  /// Without barriers they would seldom do so.
  World(Duration warn_after, bool preempts_first, bool has_barriers = true)
      : warn_after_{warn_after},
        preempts_first_{preempts_first || !has_barriers},
        has_barriers_{has_barriers} {}

  [[nodiscard]] bool has_barriers() const { return has_barriers_; }

  /// Whether this thread is in a pause of its own making, in any heap.
  [[nodiscard]] static bool is_held_by_this_thread();

  /// The mutator must be stopped, as these wait for any pause.
  void add(Mutator& mutator);
  void remove(Mutator& mutator);
  [[nodiscard]] std::size_t size() const { return size_.load(); }

  [[nodiscard]] const BarrierState& barrier_state() const { return barrier_state_; }

  [[nodiscard]] const PauseClock& pause_clock() const { return pause_clock_; }

  /// A program may change or free what it has registered as a root callback's data, a root range or
  /// a fiber's stack between two safepoints. While there is any, threads get longer to reach one.
  void count_registered_memory(int change) { registered_memory_.fetch_add(change); }
  [[nodiscard]] bool prefers_safepoints() const {
    return registered_memory_.load() != 0 && !preempts_first_;
  }

  // The mutators' side of a safepoint.
  [[nodiscard]] bool stop_is_requested() const { return stop_requested_.load(); }
  [[nodiscard]] bool preempted_may_run() const { return preempted_may_run_.load(); }
  [[nodiscard]] bool holds_back(bool is_preempted) const {
    return stop_is_requested() && !(is_preempted && preempted_may_run());
  }
  void note_stopped();
  void wait_for_resume(bool is_preempted);
  void note_resumed();

 private:
  friend class WorldStopped;

  Instant stop();
  Instant resume();
  [[nodiscard]] const Mutator* request_stop(Duration limit);
  void withdraw_request();
  void prepare_preempted_to_run();
  static void warn_of(const Mutator& mutator, Duration waited);

  Duration warn_after_;
  bool preempts_first_;
  bool has_barriers_;
  std::atomic<int> registered_memory_{0};
  std::mutex mutex_;  // Guards the list, and is held throughout a pause.
  List<Mutator*> mutators_;
  std::atomic<std::size_t> size_{0};
  BarrierState barrier_state_;
  std::atomic<bool> stop_requested_{false};
  std::atomic<bool> preempted_may_run_{false};
  std::atomic<unsigned> waiting_{0};  // Mutators that have yet to run since the last pause.
  PauseClock pause_clock_;
  Signal arrived_;
  Signal resumed_;
};

/// When a pause was requested, and when the mutators were let go.
struct PauseTimes {
  Instant start;
  Instant end;
};

/// Proof that every mutator is stopped. Its maker must not be a running mutator of the same heap.
class WorldStopped {
 public:
  WorldStopped(World& world, PauseTimes& times) : world_{world}, times_{times} {
    times_.start = world_.stop();
  }
  WorldStopped(const WorldStopped&) = delete;
  WorldStopped& operator=(const WorldStopped&) = delete;
  ~WorldStopped() { times_.end = world_.resume(); }

  [[nodiscard]] std::span<Mutator* const> mutators() const { return world_.mutators_; }
  [[nodiscard]] BarrierState& barrier_state() const { return world_.barrier_state_; }

  /// Invariant logs-die-with-pages: every pause does this before it frees or moves anything.
  void flush_logs() const;
  /// Also makes every page walkable.
  void retire_areas() const;
  /// For a fork, which needs the locks that they may hold. They go on in the program's code, and
  /// wait if they enter the library. Nothing may be collected after this.
  void let_preempted_run() const;
  /// For a heap that is going away: drops the threads that only their use of it attached.
  void evict_guests() const;
  /// In the child of a fork: drops the mutators of every thread but this one.
  void forget_other_threads() const;

 private:
  World& world_;
  PauseTimes& times_;
};

}  // namespace tenure::gc
