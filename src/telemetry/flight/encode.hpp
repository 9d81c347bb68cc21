// Turns the heap's events into a recording's, as schema.cpp declares them.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "config/plan.hpp"
#include "telemetry/events.hpp"
#include "telemetry/flight/chunk_builder.hpp"

namespace tenure {

/// What a recording says about its heap beyond the plan.
struct RecordedEnvironment {
  std::string version;  ///< Tenure's.
  std::string options;  ///< As the user gave them.
  bool collector_is_automatic = false;
  unsigned cpus = 1;  ///< Usable ones.
  std::size_t host_memory_bytes = 0;
  std::optional<std::size_t> memory_limit_bytes;
  std::string container_type;  ///< "cgroupv1" or "cgroupv2"; empty outside a container.
  std::chrono::system_clock::time_point heap_start = std::chrono::system_clock::now();
};

}  // namespace tenure

namespace tenure::flight {

void encode_setup(ChunkBuilder& chunk, const Plan& plan, const RecordedEnvironment& environment);
void encode_collection(ChunkBuilder& chunk, const CollectionEvent& event);
void encode_stall(ChunkBuilder& chunk, const StallEvent& event);
/// The event stands for `weight` bytes: its own and those of events that were passed over.
void encode_allocation(ChunkBuilder& chunk, const AllocationEvent& event, Instant now,
                       std::size_t weight);

}  // namespace tenure::flight
