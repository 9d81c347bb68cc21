#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tenure/c/inspection.h>

#include "base/function_ref.hpp"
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

/// The part of a young pause that a smaller nursery would not save.
struct RootCost {
  Duration time{};
  std::uint64_t slots = 0;  ///< Visited in the trace, and so not in that time.
};

/// Why a pause could not have met its goal.
struct MissedGoal {
  Duration goal;
  Duration roots;
};

struct CpuTime {
  Duration user{};
  Duration system{};

  [[nodiscard]] Duration total() const { return user + system; }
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
  Duration cpu_in_pauses{};
  Duration serial_cpu_in_pauses{};  ///< The part of that which was not offered to other workers.
  std::optional<MissedGoal> missed_goal;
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

/// What held a thread up. All but the first three are *stalls*: waits for another's work.
enum class DelayCause : std::uint8_t {
  collecting,       ///< Pauses in a row, or the steps around one.
  new_memory,       ///< Zeroing a large object, or touching memory ahead of the heap.
  inspection,       ///< Looking at the heap for a recording, or for `tenure inspect`.
  allocation,       ///< A concurrent collection had to free memory first.
  external_memory,  ///< The same, for what objects own outside the heap.
  finalizers,
  uncommit,    ///< Giving memory back to the system.
  queue,       ///< Waiting for a turn to collect, or to leave the line afterwards.
  relocation,  ///< A load needed an object that another thread was copying.
};
constexpr DelayCause first_stall_cause = DelayCause::allocation;
constexpr std::size_t delay_cause_count = 9;

[[nodiscard]] constexpr std::string_view name_of(DelayCause cause) {
  constexpr std::array<std::string_view, delay_cause_count> names{
      "Collecting", "New Memory", "Inspection", "Allocation Stall", "External Memory",
      "Finalizers", "Uncommit",   "Queue",      "Relocation"};
  return names[static_cast<std::size_t>(cause)];
}

/// The emitting thread was held up, in one stretch, by more than a pause.
struct DelayEvent {
  Instant start;
  Duration duration;
  Duration stalled;  ///< The part of that in stalls, and outside pauses.
  DelayCause cause;  ///< The chief one, and a stall's if there was one.
  std::size_t bytes = 0;
  std::string_view page_kind = "Small";  ///< Or "Medium" or "Large".
};

/// Of pauses and delays together, since the heap was created.
struct DelaySummary {
  Duration p99;
  Duration longest;
};

/// Tells a sampled object from others, wherever it moves. 0 stands for none.
enum class SampleId : std::uint64_t {};
inline constexpr auto no_sample_id = [] { return SampleId{}; };
inline constexpr auto has_a_whole_stack = [] { return true; };

/// The emitting thread allocated the object that stands for an area, or one outside any.
struct AllocationEvent {
  std::string_view type_name;
  std::size_t bytes;
  std::size_t area_bytes;    ///< 0 outside an area.
  std::size_t weight_bytes;  ///< The bytes that it stands for.
  /// For a sink that wants to learn whether the object survives.
  gc::FunctionRef<SampleId()> identify = no_sample_id;
  /// False on a fiber's stack, whose first frame may have any word for its return address.
  gc::FunctionRef<bool()> can_unwind = has_a_whole_stack;
};

/// An allocation of the emitting thread failed.
struct OutOfMemoryEvent {
  std::size_t bytes;
  std::size_t used_bytes;
  std::size_t capacity_bytes;
};

/// The reachable objects, by type.
struct CensusEvent {
  std::uint64_t latest_collection;
  std::span<const tenure_census_row> rows;

  [[nodiscard]] std::uint64_t total_objects() const { return sum_of(&tenure_census_row::objects); }
  [[nodiscard]] std::uint64_t total_bytes() const { return sum_of(&tenure_census_row::bytes); }
  [[nodiscard]] std::uint64_t sum_of(std::uint64_t tenure_census_row::*column) const {
    std::uint64_t sum = 0;
    for (const tenure_census_row& row : rows) sum += row.*column;
    return sum;
  }
};

/// What an old collection marked.
struct LiveDataEvent {
  CensusEvent census;
  Instant start;                        ///< Of the collection. It has not judged later objects.
  std::span<const SampleId> survivors;  ///< In order.
};

/// Objects of one type that are reached through the same members.
struct HoldingPath {
  std::string type_name;
  std::string path;  ///< Such as "root -> App.bus -> EventBus.listeners[]".
  std::uint64_t objects;
  std::uint64_t bytes;
};

/// The paths that hold the most, as found in a pause of their own.
struct HoldersEvent {
  std::uint64_t latest_collection;
  Instant start;
  Duration pause;
  std::span<const HoldingPath> paths;
};

/// Receives a heap's events. Calls come from any thread, at the same time, and never inside a
/// pause. A sink must not touch the heap or throw. An allocation, or a delay in a load,
/// comes from a running thread, which holds up any pause until the call returns.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void on_collection(const CollectionEvent& /*event*/) {}
  virtual void on_delay(const DelayEvent& /*event*/) {}
  virtual void on_summary(const DelaySummary& /*summary*/) {}
  virtual void on_allocation(const AllocationEvent& /*event*/) {}
  virtual void on_out_of_memory(const OutOfMemoryEvent& /*event*/) {}
  virtual void on_census(const CensusEvent& /*event*/) {}
  virtual void on_live_data(const LiveDataEvent& /*event*/) {}
  virtual void on_holders(const HoldersEvent& /*event*/) {}

  /// Samples of areas and censuses take time, so they are made only for a sink that says yes.
  [[nodiscard]] virtual bool wants_samples() const { return false; }
  [[nodiscard]] virtual bool wants_censuses() const { return false; }

  /// Around a fork: take the sink's locks, then release them. The child has only one thread.
  virtual void before_fork() {}
  virtual void after_fork(bool /*in_child*/) {}
};

}  // namespace tenure
