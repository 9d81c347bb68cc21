#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "platform/cgroup.hpp"

namespace tenure {

/// What the machine has and what the process's container allows, each with where it was read.
struct Environment {
  Limit<unsigned> affinity{1, {}};  ///< The CPUs that the process may run on.
  Limit<std::size_t> machine_memory{0, {}};
  Cgroup cpu_group;
  Cgroup memory_group;
  std::optional<Limit<double>> cpu_quota;
  std::optional<Limit<std::size_t>> memory_limit;  ///< Always under the machine's memory.
};

/// Looks at this process or, given a `sysroot`, at a copy of /proc and /sys in that directory.
/// CPUs and memory that the copy does not state are this machine's.
[[nodiscard]] Environment detect_environment(std::string sysroot = {});

/// This process's resident memory that no file backs, so that the kernel cannot drop it.
[[nodiscard]] std::size_t anonymous_resident_bytes();

}  // namespace tenure
