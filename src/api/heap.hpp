#pragma once

#include <optional>

#include <tenure/c/heap.h>

#include "runtime/runtime.hpp"
#include "telemetry/flight/flight_recorder.hpp"
#include "telemetry/log.hpp"
#include "tracing/heap_walk.hpp"

/// A runtime, with its collector and the sinks for its events.
struct tenure_heap : tenure::gc::Runtime {
  /// Attaches this thread. Throws Failure, or what a sink throws.
  [[nodiscard]] static tenure_heap* create(const tenure::Plan& plan,
                                           const tenure::gc::Topology& topology);

  tenure_heap(const tenure::Plan& plan, const tenure::gc::Topology& topology,
              double address_factor);

  [[nodiscard]] tenure::gc::HeapView view() { return {heap(), roots(), collector()}; }

  std::optional<tenure::LogSink> log;
  tenure::FlightRecorder recorder;
};
