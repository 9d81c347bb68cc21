#include "bench/nodes.hpp"

#include <fmt/format.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

namespace tenure::tool {
namespace {

cpu_set_t cpus_of_node(int node) {
  cpu_set_t cpus{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    const std::string link = fmt::format("/sys/devices/system/node/node{}/cpu{}", node, cpu);
    if (access(link.c_str(), F_OK) == 0) CPU_SET(cpu, &cpus);
  }
  return cpus;
}

}  // namespace

std::vector<int> usable_nodes() {
  constexpr int most_nodes = 1024;
  std::array<std::uint64_t, most_nodes / 64> with_memory{};
  cpu_set_t own_cpus;
  if (syscall(SYS_get_mempolicy, nullptr, with_memory.data(), most_nodes + 1L, nullptr,
              long{MPOL_F_MEMS_ALLOWED}) != 0 ||
      sched_getaffinity(0, sizeof own_cpus, &own_cpus) != 0) {
    return {};
  }
  std::vector<int> nodes;
  for (int node = 0; node < most_nodes; ++node) {
    if ((with_memory[node / 64] >> (node % 64) & 1) == 0) continue;
    cpu_set_t cpus = cpus_of_node(node);
    CPU_AND(&cpus, &cpus, &own_cpus);
    if (CPU_COUNT(&cpus) != 0) nodes.push_back(node);
  }
  return nodes;
}

void run_on_node(int node) {
  const cpu_set_t cpus = cpus_of_node(node);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot move a thread to its node"};
  }
}

int node_of(const void* address) {
  int node = -1;
  const bool is_known = syscall(SYS_move_pages, 0L, 1L, &address, nullptr, &node, 0L) == 0;
  return is_known && node >= 0 ? node : -1;
}

}  // namespace tenure::tool
