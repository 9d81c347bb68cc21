#pragma once

#include <memory>
#include <optional>

#include <tenure/c/heap.h>

#include "inspection/subject.hpp"
#include "runtime/runtime.hpp"
#include "telemetry/flight/flight_recorder.hpp"
#include "telemetry/log.hpp"
#include "tracing/typed_graph.hpp"

/// A runtime, with its collector and the sinks for its events.
struct tenure_heap : tenure::gc::Runtime {
  using CollectorMaker =
      tenure::gc::FunctionRef<std::unique_ptr<tenure::gc::Collector>(tenure::gc::Runtime&)>;

  /// Attaches this thread. Throws Failure, or what a sink throws.
  [[nodiscard]] static tenure_heap* create(const tenure::Plan& plan,
                                           const tenure::gc::Topology& topology,
                                           CollectorMaker make_collector);
  /// The same, with the moving collector that the plan names, and open to inspection.
  [[nodiscard]] static tenure_heap* create(const tenure::Plan& plan,
                                           const tenure::gc::Topology& topology);
  /// The nodes of this machine, as far as the plan is to use them.
  [[nodiscard]] static tenure::gc::Topology topology_for(const tenure::Plan& plan);

  tenure_heap(const tenure::Plan& plan, const tenure::gc::Topology& topology, double address_factor,
              CollectorMaker make_collector);

  /// Once it may be walked and collected from another thread, and if the plan allows.
  void open_to_inspection();

  [[nodiscard]] tenure::gc::HeapView view() { return {heap(), roots(), collector()}; }

  std::optional<tenure::LogSink> log;
  tenure::FlightRecorder recorder;
  std::optional<tenure::gc::TypedGraph> typed_graph;
  tenure::inspection::Subject subject{*this, recorder};
};
