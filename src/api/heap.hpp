#pragma once

#include <memory>
#include <optional>

#include <tenure/c/heap.h>

#include "runtime/runtime.hpp"
#include "telemetry/flight/flight_recorder.hpp"
#include "telemetry/log.hpp"
#include "tracing/heap_walk.hpp"

/// A runtime, with its collector and the sinks for its events.
struct tenure_heap : tenure::gc::Runtime {
  using CollectorMaker =
      tenure::gc::FunctionRef<std::unique_ptr<tenure::gc::Collector>(tenure::gc::Runtime&)>;

  /// Attaches this thread. Throws Failure, or what a sink throws.
  [[nodiscard]] static tenure_heap* create(const tenure::Plan& plan,
                                           const tenure::gc::Topology& topology,
                                           CollectorMaker make_collector);
  /// The same, with the moving collector that the plan names.
  [[nodiscard]] static tenure_heap* create(const tenure::Plan& plan,
                                           const tenure::gc::Topology& topology);
  /// The nodes of this machine, as far as the plan is to use them.
  [[nodiscard]] static tenure::gc::Topology topology_for(const tenure::Plan& plan);

  tenure_heap(const tenure::Plan& plan, const tenure::gc::Topology& topology, double address_factor,
              CollectorMaker make_collector);

  [[nodiscard]] tenure::gc::HeapView view() { return {heap(), roots(), collector()}; }

  std::optional<tenure::LogSink> log;
  tenure::FlightRecorder recorder;
};

namespace tenure::gc {

/// Counts the reachable objects in a pause, if a recording is there to take the result.
void record_census(tenure_heap& heap);

}  // namespace tenure::gc
