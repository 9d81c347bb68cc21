#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>

#include "base/list.hpp"
#include "base/units.hpp"
#include "heap/slot.hpp"
#include "platform/threads.hpp"

namespace tenure::gc {

class Mutator;

/// What the barriers are to do. It changes only in a pause.
struct BarrierState {
  Colours colours;
  bool is_marking = false;  ///< Overwritten references go to the marker.
};

/// The threads in a heap, and the safepoint that stops them all.
class World {
 public:
  /// A thread that takes longer than `warn_after` to stop is named in a warning.
  explicit World(Duration warn_after) : warn_after_{warn_after} {}

  /// The mutator must be stopped, as these wait for any pause.
  void add(Mutator& mutator);
  void remove(Mutator& mutator);
  [[nodiscard]] std::size_t size() const { return size_.load(); }

  [[nodiscard]] const BarrierState& barrier_state() const { return barrier_state_; }

  /// When the latest pause ended. Only for a thread whose turn it is to collect.
  [[nodiscard]] Instant last_resumed() const { return last_resumed_; }

  // The mutators' side of a safepoint.
  [[nodiscard]] bool stop_is_requested() const { return stop_requested_.load(); }
  void note_stopped();
  void wait_for_resume();
  void note_resumed();

 private:
  friend class WorldStopped;

  Instant stop();
  Instant resume();
  void wait_for(const Mutator& mutator, Instant requested);

  Duration warn_after_;
  std::mutex mutex_;  // Guards the list, and is held throughout a pause.
  List<Mutator*> mutators_;
  std::atomic<std::size_t> size_{0};
  BarrierState barrier_state_;
  std::atomic<bool> stop_requested_{false};
  std::atomic<unsigned> waiting_{0};  // Mutators that have yet to run since the last pause.
  Instant last_resumed_;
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
  /// For a fork: threads that a signal stopped go on in the program's code, and wait if they enter
  /// the library.
  void let_preempted_run() const {}
  /// In the child of a fork: drops the mutators of every thread but this one.
  void forget_other_threads() const;

 private:
  World& world_;
  PauseTimes& times_;
};

}  // namespace tenure::gc
