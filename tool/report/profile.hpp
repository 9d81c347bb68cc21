// What a report needs from one recording, whoever wrote it. Amounts are doubles, so that no number
// in a file can overflow a sum. Fields that end in `_s` count from the start of the recording.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/call_tree.hpp"
#include "report/tally.hpp"

namespace tenure::tool {

class Recording;

struct Collection {
  std::string name;
  std::string cause;
  double start_s = 0;
  double elapsed_ns = 0;
  double pause_ns = 0;                    ///< Of all its pauses.
  std::optional<double> recorded_cpu_ns;  ///< A JVM's covers only the pauses.
  double id = 0;
};

struct HeapReading {
  double time_s = 0;
  double used_bytes = 0;
  bool is_after_collection = false;
  bool is_live_data = false;  ///< It follows an old collection. A young one leaves old garbage.
};

struct Failures {
  std::size_t count = 0;
  double first_s = 0;
  double first_bytes = 0;  ///< What was asked for.
};

struct Stall {
  double start_s = 0;
  double duration_ns = 0;
  std::string cause = "Allocation Stall";
};

/// The bytes that went to objects of one size class.
struct Placement {
  double inside_bytes = 0;
  double outside_bytes = 0;
};

struct Allocations {
  Tally bytes_by_type{};
  std::map<double, Placement> bytes_by_size{};  ///< By the power of two that the size rounds up to.
  CallTree calls{};
};

/// Bytes by name at the first and the last look at the heap. With one look, the two are equal.
struct Looks {
  Tally first;
  Tally last;
};

/// A sampled object that was still alive when the samples were last looked at.
struct Survivor {
  std::string type;
  std::string line;     ///< The top frame of its allocation; empty without a stack.
  bool is_old = false;  ///< It had lived for a third of the run, as a cache's entries do not.
};

struct LiveData {
  Looks types;   ///< After old collections.
  Tally census;  ///< The last count of types that followed a failure, or that a JVM was asked for.
  std::map<std::string, Looks> paths_by_type;  ///< The paths from a root along which it is held.
  std::vector<Survivor> survivors;
};

/// Tenure's exact counts for its thread-local areas.
struct AreaTotals {
  double refills = 0;
  double wasted_bytes = 0;
  double outside_bytes = 0;
};

/// Relocated bytes, by whether they stayed on their node, and whether the copier ran there.
struct NumaTotals {
  double bytes = 0;
  double same_node_bytes = 0;
  double local_worker_bytes = 0;
};

struct Setup {
  bool is_tenure = false;
  std::string runtime;
  std::string collector;
  bool is_serial_by_default = false;
  std::optional<double> cpus;
  std::optional<double> max_heap_bytes;
  std::optional<double> pause_goal_ns;
  double parallel_threads = 1;
  double concurrent_threads = 1;
  double area_min_bytes = 0;
  double area_preferred_bytes = 0;
  double area_waste_limit_bytes = 0;
};

struct Profile {
  std::string label;
  Setup setup;
  double duration_s = 0;
  std::vector<Collection> collections;  ///< In time order, as are the next two.
  std::vector<HeapReading> heap;
  std::vector<Stall> stalls;
  std::vector<double> pauses_ns;  ///< Shortest first, as are the next.
  std::vector<double> delays_ns;  ///< Whole waits of single threads, with any pauses in them.
  Allocations allocations;
  std::optional<AreaTotals> areas;
  std::optional<NumaTotals> numa;
  Failures out_of_memory;
  LiveData live;
};

[[nodiscard]] Profile read_profile(const Recording& recording, std::string label);

}  // namespace tenure::tool
