#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "runtime/admission/allowance.hpp"
#include "runtime/admission/external_resources.hpp"
#include "runtime/admission/ladder.hpp"
#include "runtime/collector.hpp"
#include "runtime/delay.hpp"
#include "runtime/finalizer_runner.hpp"
#include "runtime/service.hpp"

namespace tenure::gc {

/// A request that keeps failing, and what has been done for it.
struct Shortage {
  Request request;
  Ladder ladder{};
  /// What threads had taken from the heap when a collector was last asked. None before that.
  std::optional<std::size_t> taken_at_last_try{};
  std::uint64_t closings_after_last_try = 0;
  std::uint64_t releases_at_last_try = 0;  ///< By finalizers.
  bool has_tried_after_another = false;    ///< After a collection that another thread needed.
};

/// Decides when the program must wait for memory, and for which collection. Threads that run short
/// stand in one line, and the first climbs the ladder from young to old to thorough. What objects
/// own outside the heap and idleness lead to collections through here too, and all waits for
/// finalizers are made here.
///
/// Its calls wait, so their callers are not running mutators, unless a call says otherwise.
class Admission {
 public:
  Admission(const Plan& plan, const PageHeap& heap, const Spaces& spaces, Allowance& allowance,
            FinalizerRunner& finalizers, DelayLog delays);

  /// Once, before any other call.
  void set_collector(Collector& collector) { collector_ = &collector; }

  /// Returns true to have the request tried again, or false if the heap is exhausted.
  [[nodiscard]] bool make_room(Shortage& shortage);
  void before_large_object();
  /// For the program: returns after a collection that began after the call.
  void collect(Effort effort);
  /// Invariant runs-while-awaited: a caller that is none of the program's threads leaves the
  /// finalizers due, since they would run beside the program.
  void collect_for_outsider(Effort effort);

  // Running mutators may call these. They stop running if they have to wait.

  /// On the slow path of an allocation.
  void before_allocation() {
    if (external_.has_owners()) look_after_owners(false);
  }
  /// An object is about to get a finalizer.
  void before_owner(tenure_finalizer finalizer);
  void adjust_external_bytes(std::ptrdiff_t change);
  [[nodiscard]] std::size_t external_bytes() const { return external_.reported_bytes(); }

  /// A collection has ended. It never waits.
  void note_collection();

  void stop_threads() { idle_watcher_.stop(); }
  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return external_.mutex(); }
  /// In the child of a fork.
  void forget_threads();

 private:
  [[nodiscard]] bool take_step();
  [[nodiscard]] bool climb(Shortage& shortage);
  [[nodiscard]] bool has_room_for(const Request& request) const;
  [[nodiscard]] Rung reclaim(Rung rung, const Need& need);
  void look_after_owners(bool makes_one);
  void sample_external();
  void finish_external_collection(Delay& delay);
  void wait_for_finalizers(FinalizerRunner::Occasion occasion);
  void note_any_stall(Delay& delay, DelayCause cause) const;
  [[nodiscard]] bool has_been_idle_unwatched() const;
  void trim_if_idle();
  void trim_idle_heap();

  const Plan& plan_;
  const PageHeap& heap_;
  const Spaces& spaces_;
  Allowance& allowance_;
  FinalizerRunner& finalizers_;
  DelayLog delays_;
  Collector* collector_ = nullptr;

  Turn line_;
  std::atomic<bool> is_climbing_{false};  // The first in line is.
  std::atomic<std::uint64_t> climbs_ended_{0};
  std::atomic<Instant> stalled_until_{};  // When a wait for concurrent work last ended.
  std::atomic<Instant> last_collection_{Clock::now()};

  ExternalResources external_{plan_, heap_};
  Turn sampling_;  // Held through the collection that a sample calls for, but not its finalizers.

  // The idle watcher's own.
  std::size_t taken_at_last_look_ = 0;
  std::uint64_t idle_periods_ = 0;
  Service idle_watcher_;
};

}  // namespace tenure::gc
