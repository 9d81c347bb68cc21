#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/list.hpp"
#include "base/units.hpp"

namespace tenure {

/// What a collection covered.
enum class Scope {
  young,  ///< The young generation.
  mixed,  ///< The young generation and some old pages.
  old,    ///< The old generation, marked while the program runs.
  full,   ///< The whole heap.
};

/// One step of a collection. A pause is timed from its request, so it holds the wait for threads.
struct Phase {
  std::string_view name;  ///< Static text, such as "GC Pause" or "Concurrent Mark".
  Instant start;
  Duration duration;
  bool paused;
};

struct HeapUsage {
  std::size_t used_bytes = 0;
  std::size_t committed_bytes = 0;
  std::size_t capacity_bytes = 0;
};

/// What the thread-local areas did.
struct AreaCounts {
  std::uint64_t refills = 0;
  std::uint64_t wasted_bytes = 0;
  std::uint64_t outside_allocations = 0;
  std::uint64_t outside_bytes = 0;
};

/// Bytes relocated from one NUMA node to another by a thread on a third. Ids are the kernel's.
struct NodeTraffic {
  int source_node;
  int target_node;
  int worker_node;
  std::uint64_t bytes;
};

/// How much tracing a collection did.
struct WorkCounts {
  std::uint64_t traced_objects = 0;
  std::uint64_t copied_bytes = 0;
  std::uint64_t promoted_bytes = 0;
  std::uint64_t remembered_slots = 0;
  std::uint64_t ephemeron_steps = 0;

  WorkCounts& operator+=(const WorkCounts& more) {
    traced_objects += more.traced_objects;
    copied_bytes += more.copied_bytes;
    promoted_bytes += more.promoted_bytes;
    remembered_slots += more.remembered_slots;
    ephemeron_steps += more.ephemeron_steps;
    return *this;
  }
};

struct CpuTime {
  Duration user{};
  Duration system{};
};

struct CollectionEvent {
  std::uint64_t id = 0;
  Scope scope = Scope::young;
  std::string_view name;   ///< Static text: the JDK's name for it, such as "G1New".
  std::string_view cause;  ///< Static text, such as "Allocation Failure".
  Instant start;
  Instant end;
  List<Phase> phases;
  HeapUsage before;
  HeapUsage after;
  CpuTime cpu;  ///< Measured on every thread that worked on it.
  unsigned tenuring_threshold = 0;
  AreaCounts areas;  ///< Since the previous collection.
  WorkCounts work;
  List<NodeTraffic> traffic;

  [[nodiscard]] Duration sum_of_pauses() const {
    Duration sum{};
    for (const Phase& phase : phases) sum += phase.paused ? phase.duration : Duration{};
    return sum;
  }
  [[nodiscard]] Duration longest_pause() const {
    Duration longest{};
    for (const Phase& phase : phases) {
      if (phase.paused && phase.duration > longest) longest = phase.duration;
    }
    return longest;
  }
};

/// The emitting thread waited for a concurrent collection before it could allocate.
struct StallEvent {
  Instant start;
  Duration duration;
  std::size_t bytes;
  std::string_view page_kind;  ///< "Small", "Medium" or "Large".
};

/// The emitting thread allocated an object in a new area, or outside any.
struct AllocationEvent {
  std::string_view type_name;  ///< Valid, at one address, for the life of the process.
  std::size_t bytes;
  std::size_t area_bytes;    ///< 0 outside an area.
  std::size_t weight_bytes;  ///< What the thread took from the heap since its previous event.
};

/// Receives a heap's events. Calls come from any thread, at the same time, and never inside a
/// pause. A sink must not touch the heap or throw. An allocation event comes from a running
/// thread, which holds up any pause until the call returns.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void on_collection(const CollectionEvent& /*event*/) {}
  virtual void on_stall(const StallEvent& /*event*/) {}
  virtual void on_allocation(const AllocationEvent& /*event*/) {}

  /// Around a fork: take the sink's locks, then release them. The child has only one thread.
  virtual void before_fork() {}
  virtual void after_fork(bool /*in_child*/) {}
};

}  // namespace tenure
