#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

#include "config/plan.hpp"
#include "heap/page_heap.hpp"
#include "heap/spaces.hpp"
#include "runtime/allocator.hpp"
#include "runtime/collector.hpp"
#include "runtime/external_memory.hpp"
#include "runtime/finalizers.hpp"
#include "runtime/mutator.hpp"
#include "runtime/prefaulter.hpp"
#include "runtime/race_delay.hpp"
#include "runtime/roots.hpp"
#include "runtime/service.hpp"
#include "runtime/weak_gate.hpp"
#include "runtime/workers.hpp"
#include "runtime/world.hpp"
#include "telemetry/event_stream.hpp"
#include "telemetry/statistics.hpp"

namespace tenure::gc {

/// One heap's parts, and the services that need several of them.
class Runtime {
 public:
  /// Reserves `address_factor` times the largest heap on each node. Throws std::bad_alloc.
  Runtime(const Plan& plan, Topology topology, double address_factor);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Once, before any thread attaches.
  void set_collector(std::unique_ptr<Collector> collector) { collector_ = std::move(collector); }
  /// Runs the remaining finalizers, detaches this thread, and ends the heap's own threads.
  void shut_down();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// The most that the ceiling can ever be.
  [[nodiscard]] std::size_t largest_heap_bytes() const { return plan_.reserve_heap_bytes; }
  [[nodiscard]] PageHeap& heap() { return heap_; }
  [[nodiscard]] Spaces& spaces() { return spaces_; }
  [[nodiscard]] RaceDelay& race_delay() { return race_delay_; }
  [[nodiscard]] World& world() { return world_; }
  [[nodiscard]] Roots& roots() { return roots_; }
  [[nodiscard]] Finalizers& finalizers() { return finalizers_; }
  [[nodiscard]] WeakGate& weak_gate() { return weak_gate_; }
  [[nodiscard]] Workers& workers() { return workers_; }
  [[nodiscard]] Allocator& allocator() { return allocator_; }
  [[nodiscard]] Prefaulter& prefaulter() { return prefaulter_; }
  [[nodiscard]] Collector& collector() { return *collector_; }
  [[nodiscard]] EventStream& events() { return events_; }
  [[nodiscard]] const StatisticsSink& totals() const { return totals_; }
  [[nodiscard]] tenure_statistics statistics() const;

  [[nodiscard]] std::uint64_t next_collection_id() { return collections_begun_++; }
  /// Completes and emits a collection's event, and wakes whatever waits on collections.
  void announce(CollectionEvent& event);

  /// This thread has waited since `start` for a concurrent collection to make room.
  void report_stall(const Request& request, Instant start, Instant end = Clock::now());

  /// Runs `body` in a pause between collections, with every page walkable.
  void inspect(FunctionRef<void(const WorldStopped&)> body);
  [[nodiscard]] pid_t fork();

  void adjust_external_bytes(std::ptrdiff_t change);

  /// The caller must be a running mutator.
  std::size_t run_finalizers();
  [[nodiscard]] bool start_finalizer_thread();
  /// Waits while the finalizer thread makes progress, and says whether it ran any finalizer.
  bool wait_for_finalizer_thread();

 private:
  void serve_finalizers();
  [[nodiscard]] bool could_shrink() const;
  void trim_if_idle();

  const Plan plan_;
  PageHeap heap_;
  Spaces spaces_;
  RaceDelay race_delay_;
  World world_;
  Roots roots_;
  Finalizers finalizers_;
  WeakGate weak_gate_;
  Workers workers_;
  Allocator allocator_{*this};
  StatisticsSink totals_;
  EventStream events_;
  std::unique_ptr<Collector> collector_;

  // Collections take turns, which guards these.
  std::uint64_t collections_begun_ = 0;
  AreaCounts announced_areas_;

  mutable std::mutex external_mutex_;
  ExternalMemory external_;

  std::atomic<std::uint64_t> finalizers_run_{0};
  Signal finalizer_ran_;
  Service finalizer_thread_;

  std::size_t taken_at_last_look_ = 0;
  std::uint64_t idle_periods_ = 0;
  Service idle_watcher_;
  Prefaulter prefaulter_;
};

}  // namespace tenure::gc
