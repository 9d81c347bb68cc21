#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>

#include <tenure/c/lifetime.h>

#include "config/plan.hpp"
#include "heap/page_heap.hpp"
#include "heap/spaces.hpp"
#include "runtime/admission/admission.hpp"
#include "runtime/allocator.hpp"
#include "runtime/collector.hpp"
#include "runtime/collector_parts.hpp"
#include "runtime/errands.hpp"
#include "runtime/finalizer_runner.hpp"
#include "runtime/finalizers.hpp"
#include "runtime/mutator.hpp"
#include "runtime/prefaulter.hpp"
#include "runtime/race_delay.hpp"
#include "runtime/roots.hpp"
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

  [[nodiscard]] CollectorParts collector_parts();
  /// Once, before any thread attaches.
  void set_collector(std::unique_ptr<Collector> collector, ObjectGraph& graph);
  /// Runs the remaining finalizers, detaches this thread, and ends the heap's own threads.
  void shut_down();

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// The most that the ceiling can ever be.
  [[nodiscard]] std::size_t largest_heap_bytes() const { return plan_.reserve_heap_bytes; }
  [[nodiscard]] PageHeap& heap() { return heap_; }
  [[nodiscard]] Spaces& spaces() { return spaces_; }
  [[nodiscard]] RaceDelay& race_delay() { return race_delay_; }
  [[nodiscard]] World& world() { return world_; }
  [[nodiscard]] std::shared_ptr<World> shared_world() const { return shared_world_; }
  [[nodiscard]] Roots& roots() { return roots_; }
  [[nodiscard]] Finalizers& finalizers() { return finalizers_; }
  [[nodiscard]] WeakGate& weak_gate() { return weak_gate_; }
  [[nodiscard]] FinalizerRunner& finalizer_runner() { return finalizer_runner_; }
  [[nodiscard]] Admission& admission() { return admission_; }
  [[nodiscard]] Allocator& allocator() { return allocator_; }
  [[nodiscard]] Prefaulter& prefaulter() { return prefaulter_; }
  [[nodiscard]] Collector& collector() { return *collector_; }
  [[nodiscard]] ObjectGraph& graph() { return *graph_; }
  [[nodiscard]] Errands& errands() { return errands_; }
  [[nodiscard]] EventStream& events() { return events_; }
  [[nodiscard]] DelayLog delays() { return {world_, events_}; }
  [[nodiscard]] const StatisticsSink& totals() const { return totals_; }
  [[nodiscard]] tenure_statistics statistics() const;
  [[nodiscard]] LiveData live_data() const { return allowance_.live(); }

  /// The collections that have ended, and those of them that covered the old generation.
  [[nodiscard]] tenure_detail_collections collections() const {
    return {collections_.load(std::memory_order_relaxed),
            old_collections_.load(std::memory_order_relaxed)};
  }

  /// Runs `body` in a pause between collections, with every page walkable.
  PauseTimes inspect(FunctionRef<void(const WorldStopped&)> body);

  // The steps of a fork, in order, while the collector stays idle.
  void stop_for_fork();
  void lock_for_fork();
  void resume_after_fork(bool in_child);

 private:
  /// Completes and emits a collection's event, and wakes whatever waits on collections.
  void announce(CollectionEvent& event);
  void announce_census(const CollectionEvent& event);
  void summarize_delays();
  /// Those that a thread can hold while the world is stopped and no collection is under way.
  [[nodiscard]] auto locks_across_fork();
  void forget_other_threads(const WorldStopped& stopped);

  const Plan plan_;
  PageHeap heap_;
  Spaces spaces_{heap_};
  RaceDelay race_delay_;
  std::shared_ptr<World> shared_world_;
  World& world_ = *shared_world_;
  Allowance allowance_{plan_, heap_, spaces_, world_};
  Workers workers_;
  Finalizers finalizers_{heap_};
  Roots roots_{heap_, finalizers_, workers_, plan_.parallel_workers};
  WeakGate weak_gate_;
  Allocator allocator_{*this};
  StatisticsSink totals_;
  EventStream events_;
  Journal journal_;
  CensusDesk censuses_{events_};
  Errands errands_;
  // Collections take turns, which guards these two.
  AreaCounts announced_areas_;
  Instant last_summary_ = Clock::now();
  std::atomic<std::uint32_t> collections_{0};
  std::atomic<std::uint32_t> old_collections_{0};
  std::unique_ptr<Collector> collector_;
  ObjectGraph* graph_ = nullptr;
  FinalizerRunner finalizer_runner_;
  Admission admission_{plan_, heap_, spaces_, allowance_, finalizer_runner_, delays()};
  Prefaulter prefaulter_;
  PauseTimes fork_times_;
  std::optional<WorldStopped> stopped_for_fork_;
  List<Address> stacks_of_others_;  // As that found them.
};

}  // namespace tenure::gc
