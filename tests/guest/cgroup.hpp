// Puts this process under real limits, in the cgroup version that the guest has mounted.
// Outside the guest, each call throws and changes nothing.
#pragma once

#include <cstddef>

namespace tenure::test {

/// Joins a group that has a memory controller but no limit.
void join_memory_group();
/// May be called again, to change the limit.
void limit_memory(std::size_t bytes);
/// With `memory.high`, which only v2 has.
void throttle_memory(std::size_t bytes);
void limit_to_one_cpu_of_time();
void limit_memory_to_node(int node);

}  // namespace tenure::test
