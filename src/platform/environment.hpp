#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "platform/cgroup.hpp"
#include "platform/memory_bound.hpp"

namespace tenure {

/// What the machine has and what the process's container allows, each with where it was read.
struct Environment {
  Limit<unsigned> affinity{1, {}};  ///< The CPUs that the process may run on.
  Limit<std::size_t> machine_memory{0, {}};
  Cgroup cpu_group;
  Cgroup memory_group;
  std::optional<Limit<double>> cpu_quota;
  std::vector<MemoryBound> memory_bounds;
  std::optional<Limit<std::size_t>> memory_limit;     ///< The tightest bound that kills.
  std::optional<Limit<std::size_t>> memory_throttle;  ///< The tightest bound that slows.
  std::optional<std::size_t> addresses_left;          ///< Under `ulimit -v`.
  std::optional<std::size_t> data_bytes_left;         ///< Under `ulimit -d`.
  std::size_t numa_nodes = 1;
  bool lacked_descriptors = false;  ///< So the groups may have limits that were not seen.
};

/// Looks at this process or, given a `sysroot`, at a copy of /proc and /sys in that directory.
/// CPUs and memory that the copy does not state are this machine's.
[[nodiscard]] Environment detect_environment(std::string sysroot = {});

}  // namespace tenure
