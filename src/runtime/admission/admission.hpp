#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "runtime/admission/allowance.hpp"
#include "runtime/admission/external_memory.hpp"
#include "runtime/admission/ladder.hpp"
#include "runtime/collector.hpp"
#include "runtime/finalizer_runner.hpp"
#include "runtime/service.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// A request that keeps failing, and what has been done for it.
struct Shortage {
  Request request;
  Ladder ladder{};
  /// What threads had taken from the heap when a collector was last asked. None before that.
  std::optional<std::size_t> taken_at_last_try{};
  std::uint64_t closings_after_last_try = 0;
  std::uint64_t releases_at_last_try = 0;  ///< By finalizers.
};

/// Decides when the program must wait for memory, and for which collection. Threads that run short
/// stand in one line, and the first climbs the ladder from young to old to thorough. Memory outside
/// the heap, finalizers that fall behind and idleness lead to collections through here too.
///
/// Its calls wait, so their callers are not running mutators.
class Admission {
 public:
  Admission(const Plan& plan, const PageHeap& heap, const Spaces& spaces, Allowance& allowance,
            FinalizerRunner& finalizers, EventSink& events);

  /// Once, before any other call.
  void set_collector(Collector& collector) { collector_ = &collector; }

  /// Returns true to have the request tried again, or false if the heap is exhausted.
  [[nodiscard]] bool make_room(Shortage& shortage);
  void before_large_object() { allowance_.before_large_object(); }
  /// For the program: returns after a collection that began after the call.
  void collect(Effort effort);

  /// Returns the rung that the caller must now pass to reclaim_external(), if any. It never waits.
  [[nodiscard]] std::optional<Rung> adjust_external_bytes(std::ptrdiff_t change);
  void reclaim_external(Rung rung);
  [[nodiscard]] std::size_t external_bytes() const;

  /// A collection has ended. It never waits.
  void note_collection();

  void stop_threads() { idle_watcher_.stop(); }
  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return external_mutex_; }
  /// In the child of a fork.
  void forget_threads();

 private:
  class Delay;

  [[nodiscard]] bool take_step();
  [[nodiscard]] bool climb(Shortage& shortage);
  [[nodiscard]] bool has_room_for(const Request& request) const;
  [[nodiscard]] Rung reclaim(Rung rung, const Need& need);
  [[nodiscard]] bool has_been_idle_unwatched() const;
  void trim_if_idle();
  void trim_idle_heap();

  const Plan& plan_;
  const PageHeap& heap_;
  const Spaces& spaces_;
  Allowance& allowance_;
  FinalizerRunner& finalizers_;
  EventSink& events_;
  Collector* collector_ = nullptr;

  Turn line_;
  std::atomic<Instant> stalled_until_{};  // When a wait for concurrent work last ended.
  std::atomic<Instant> last_collection_{Clock::now()};

  mutable std::mutex external_mutex_;
  ExternalMemory external_;

  // The idle watcher's own.
  std::size_t taken_at_last_look_ = 0;
  std::uint64_t idle_periods_ = 0;
  Service idle_watcher_;
};

}  // namespace tenure::gc
