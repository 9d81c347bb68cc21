// Turns the heap's events into a recording's, as schema.cpp declares them.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "config/plan.hpp"
#include "telemetry/events.hpp"
#include "telemetry/flight/chunk_builder.hpp"
#include "telemetry/flight/survivors.hpp"

namespace tenure::flight {

/// What a recording says about its heap. It is worked out once, and repeated in every chunk.
struct Setup {
  Setup(Plan heaps_plan, std::string_view library_version);

  Plan plan;
  std::string version;
  std::string options;  ///< Those that the user gave.
  std::chrono::system_clock::time_point heap_start = std::chrono::system_clock::now();
};

void encode_setup(ChunkBuilder& chunk, const Setup& setup);
void encode_collection(ChunkBuilder& chunk, const CollectionEvent& event);
void encode_delay(ChunkBuilder& chunk, const DelayEvent& event);
void encode_out_of_memory(ChunkBuilder& chunk, const OutOfMemoryEvent& event);
/// `type` is `object_count` or `object_count_after_collection`.
void encode_census(ChunkBuilder& chunk, TypeId type, const CensusEvent& event);
void encode_holders(ChunkBuilder& chunk, const HoldersEvent& event);
void encode_allocation(ChunkBuilder& chunk, const AllocationSample& sample,
                       std::span<const gc::Frame* const> frames);
/// All that one census has found alive have the same `now`.
void encode_survivor(ChunkBuilder& chunk, const Survivor& survivor, Instant now,
                     std::size_t live_bytes);

}  // namespace tenure::flight
