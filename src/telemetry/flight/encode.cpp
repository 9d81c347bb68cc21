#include "telemetry/flight/encode.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "config/table.hpp"

namespace tenure::flight {
namespace {

// `jfr view` refuses an event that lacks a field, even one that only a JVM can fill.
constexpr Duration not_available = Duration::min();
constexpr std::int64_t unlimited = -1;

std::pair<std::string_view, std::string_view> young_and_old_names(CollectorKind kind) {
  switch (kind) {
    case CollectorKind::serial: return {"DefNew", "SerialOld"};
    case CollectorKind::parallel: return {"ParallelScavenge", "ParallelOld"};
    case CollectorKind::regional: return {"G1New", "G1Old"};
    case CollectorKind::conservative: return {"N/A", "MarkSweep"};
    case CollectorKind::concurrent: break;
  }
  return {"ZGC Minor", "ZGC Major"};
}

std::string spell_out(const Options& options) {
  std::vector<std::string> words;
  for (const Option& option : option_table()) {
    if (const auto value = option.field.show(options)) {
      words.push_back(fmt::format("--{}={}", option.name, *value));
    }
  }
  return join(words, " ");
}

void encode_collector(ChunkBuilder& chunk, const Plan& plan) {
  const auto [young, old] = young_and_old_names(plan.collector);
  const bool is_serial = plan.collector == CollectorKind::serial;
  const bool is_regional = plan.collector == CollectorKind::regional;
  const bool is_concurrent = plan.collector == CollectorKind::concurrent;
  chunk.add(TypeId::gc_configuration, chunk.start(), chunk.text(TypeId::gc_name, young),
            chunk.text(TypeId::gc_name, old), is_serial ? 0 : plan.parallel_workers,
            is_regional || is_concurrent ? plan.concurrent_workers : 0, plan.adapts_workers,
            /*isExplicitGCConcurrent=*/is_concurrent, /*isExplicitGCDisabled=*/false,
            is_regional ? plan.pause_goal : not_available, /*gcTimeRatio=*/0);
}

void encode_container(ChunkBuilder& chunk, const Plan& plan) {
  const CgroupVersion version = plan.environment.memory_group.version;
  const std::string_view type = version == CgroupVersion::v1   ? "cgroupv1"
                                : version == CgroupVersion::v2 ? "cgroupv2"
                                                               : "none";
  const std::size_t host_bytes = plan.environment.machine_memory.amount;
  const bool is_limited = plan.memory_bytes < host_bytes;
  chunk.add(TypeId::container_configuration, chunk.start(), type, plan.cpus,
            is_limited ? static_cast<std::int64_t>(plan.memory_bytes) : unlimited, host_bytes,
            not_available, not_available, not_available, not_available, not_available,
            not_available);
}

}  // namespace

Setup::Setup(Plan heaps_plan, std::string_view library_version)
    : plan{std::move(heaps_plan)},
      version{fmt::format("Tenure {}", library_version)},
      options{spell_out(plan.given)} {}

void encode_setup(ChunkBuilder& chunk, const Setup& setup) {
  const Plan& plan = setup.plan;
  const Instant now = chunk.start();
  const auto heap_start = std::chrono::floor<std::chrono::milliseconds>(setup.heap_start);
  const bool is_automatic = !plan.given.collector && !plan.given.goal;
  chunk.add(TypeId::runtime_information, now, "Tenure", setup.version, setup.options,
            /*javaArguments=*/"", heap_start.time_since_epoch().count(), getpid());
  encode_collector(chunk, plan);
  chunk.add(TypeId::heap_configuration, now, plan.min_heap_bytes, plan.max_heap_bytes,
            plan.min_heap_bytes, /*usesCompressedOops=*/false, /*compressedOopsMode=*/"",
            word_bytes);
  encode_container(chunk, plan);
  chunk.add(TypeId::tenure_configuration, now, collector_name(plan.collector), is_automatic,
            plan.cpus, plan.areas.min, plan.areas.preferred, plan.areas.waste_limit,
            plan.areas.adaptive);
}

void encode_collection(ChunkBuilder& chunk, const CollectionEvent& event) {
  const Key thread = chunk.this_thread();
  const Duration elapsed = event.end - event.start;
  const auto summarise_heap = [&](Instant time, std::string_view when, const HeapUsage& usage) {
    chunk.add(TypeId::heap_summary, time, event.id, chunk.text(TypeId::gc_when, when),
              usage.committed_bytes, usage.capacity_bytes, usage.used_bytes);
  };

  chunk.add(TypeId::collection, event.start, elapsed, thread, event.id,
            chunk.text(TypeId::gc_name, event.name), chunk.text(TypeId::gc_cause, event.cause),
            event.sum_of_pauses(), event.longest_pause());
  if (event.scope == Scope::young || event.scope == Scope::mixed) {
    chunk.add(TypeId::young_collection, event.start, elapsed, event.id, event.tenuring_threshold);
  } else {
    chunk.add(TypeId::old_collection, event.start, elapsed, event.id);
  }
  for (const Phase& phase : event.phases) {
    chunk.add(phase.paused ? TypeId::pause_phase : TypeId::concurrent_phase, phase.start,
              phase.duration, thread, event.id, phase.name);
  }
  summarise_heap(event.start, "Before GC", event.before);
  summarise_heap(event.end, "After GC", event.after);
  chunk.add(TypeId::cpu_time, event.end, event.id, event.cpu.user, event.cpu.system, elapsed);
  chunk.add(TypeId::area_statistics, event.end, event.id, event.areas.refills,
            event.areas.wasted_bytes, event.areas.outside_allocations, event.areas.outside_bytes);
  for (const NodeTraffic& traffic : event.traffic) {
    chunk.add(TypeId::numa_relocation, event.end, event.id, traffic.source_node,
              traffic.target_node, traffic.worker_node, traffic.bytes);
  }
}

void encode_delay(ChunkBuilder& chunk, const DelayEvent& event) {
  const Key thread = chunk.this_thread();
  chunk.add(TypeId::delay, event.start, event.duration, thread, name_of(event.cause),
            event.stalled);
  if (event.cause != DelayCause::allocation) return;
  chunk.add(TypeId::stall, event.start, event.duration, thread,
            chunk.text(TypeId::page_kind, event.page_kind), event.bytes);
}

void encode_out_of_memory(ChunkBuilder& chunk, const OutOfMemoryEvent& event) {
  chunk.add(TypeId::out_of_memory, Clock::now(), chunk.this_thread(), event.bytes, event.used_bytes,
            event.capacity_bytes);
}

void encode_census(ChunkBuilder& chunk, TypeId type, const CensusEvent& event) {
  const Instant now = Clock::now();
  for (const tenure_census_row& row : event.rows) {
    chunk.add(type, now, event.latest_collection, chunk.class_named(row.type_name), row.objects,
              row.bytes);
  }
}

void encode_holders(ChunkBuilder& chunk, const HoldersEvent& event) {
  for (const HoldingPath& held : event.paths) {
    chunk.add(TypeId::holding_path, event.start, event.pause, event.latest_collection,
              chunk.class_named(held.type_name), held.objects, held.bytes, held.path);
  }
}

void encode_allocation(ChunkBuilder& chunk, const AllocationSample& sample,
                       std::span<const gc::Frame* const> frames) {
  const Key thread = chunk.thread(sample.thread);
  const Key stack = chunk.stack(frames, sample.backtrace.is_truncated);
  const Key type = chunk.class_named(sample.type_name);
  const auto add = [&](TypeId event, auto... sizes) {
    chunk.add(event, sample.time, thread, stack, type, sizes..., sample.weight);
  };
  add(TypeId::allocation_sample);
  if (sample.area_bytes == 0) return add(TypeId::allocation_outside_area, sample.bytes);
  add(TypeId::allocation_in_new_area, sample.bytes, sample.area_bytes);
}

void encode_survivor(ChunkBuilder& chunk, const Survivor& survivor, Instant now,
                     std::size_t live_bytes) {
  constexpr auto no_known_length = static_cast<std::uint32_t>(INT32_MIN);
  chunk.add(TypeId::old_object_sample, now, Duration{}, chunk.thread(survivor.thread),
            chunk.stack(survivor.frames, survivor.is_truncated), survivor.allocation_time,
            survivor.bytes, now - survivor.allocation_time, live_bytes,
            chunk.object_of_class(survivor.type_name), no_known_length, /*root=*/Key{});
}

}  // namespace tenure::flight
