#include "telemetry/flight/encode.hpp"

#include <unistd.h>

#include <cstdint>

namespace tenure::flight {
namespace {

constexpr Duration not_available = Duration::min();
constexpr std::int64_t unlimited = -1;

struct CollectorNames {
  std::string_view option;
  std::string_view young;
  std::string_view old;
};

CollectorNames names_of(CollectorKind kind) {
  switch (kind) {
    case CollectorKind::serial: return {"serial", "DefNew", "SerialOld"};
    case CollectorKind::parallel: return {"parallel", "ParallelScavenge", "ParallelOld"};
    case CollectorKind::regional: return {"regional", "G1New", "G1Old"};
    case CollectorKind::concurrent: break;
  }
  return {"concurrent", "ZGC Minor", "ZGC Major"};
}

void encode_collector_setup(ChunkBuilder& chunk, const Plan& plan) {
  const CollectorNames names = names_of(plan.collector);
  const bool is_regional = plan.collector == CollectorKind::regional;
  const bool is_concurrent = plan.collector == CollectorKind::concurrent;
  const unsigned pause_threads =
      plan.collector == CollectorKind::serial ? 0 : plan.parallel_workers;
  const unsigned concurrent_threads = is_regional || is_concurrent ? plan.concurrent_workers : 0;
  constexpr bool explicit_collections_disabled = false;
  constexpr unsigned no_time_ratio = 0;
  chunk.add(TypeId::gc_configuration, chunk.start(), chunk.text(TypeId::gc_name, names.young),
            chunk.text(TypeId::gc_name, names.old), pause_threads, concurrent_threads,
            /*usesDynamicGCThreads=*/is_concurrent, /*isExplicitGCConcurrent=*/is_concurrent,
            explicit_collections_disabled, is_regional ? plan.pause_goal : not_available,
            no_time_ratio);
}

}  // namespace

void encode_setup(ChunkBuilder& chunk, const Plan& plan, const RecordedEnvironment& environment) {
  const Instant now = chunk.start();
  const auto heap_start = std::chrono::floor<std::chrono::milliseconds>(environment.heap_start);
  chunk.add(TypeId::runtime_information, now, "Tenure", "Tenure " + environment.version,
            environment.options, heap_start.time_since_epoch().count(), getpid());
  encode_collector_setup(chunk, plan);
  chunk.add(TypeId::heap_configuration, now, plan.min_heap_bytes, plan.max_heap_bytes,
            plan.min_heap_bytes, /*usesCompressedOops=*/false, word_bytes);
  const auto& limit = environment.memory_limit_bytes;
  chunk.add(TypeId::container_configuration, now, environment.container_type, environment.cpus,
            limit ? static_cast<std::int64_t>(*limit) : unlimited, environment.host_memory_bytes);
  chunk.add(TypeId::tenure_configuration, now, names_of(plan.collector).option,
            environment.collector_is_automatic, environment.cpus, plan.areas.min,
            plan.areas.preferred, plan.areas.waste_limit, plan.areas.adaptive);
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

void encode_stall(ChunkBuilder& chunk, const StallEvent& event) {
  chunk.add(TypeId::stall, event.start, event.duration, chunk.this_thread(),
            chunk.text(TypeId::page_kind, event.page_kind), event.bytes);
}

void encode_allocation(ChunkBuilder& chunk, const AllocationEvent& event, Instant now,
                       std::size_t weight) {
  const Key thread = chunk.this_thread();
  const Key type = chunk.class_named(event.type_name);
  chunk.add(TypeId::allocation_sample, now, thread, type, weight);
  if (event.area_bytes == 0) {
    chunk.add(TypeId::allocation_outside_area, now, thread, type, event.bytes, weight);
  } else {
    chunk.add(TypeId::allocation_in_new_area, now, thread, type, event.bytes, event.area_bytes,
              weight);
  }
}

}  // namespace tenure::flight
