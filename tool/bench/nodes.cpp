#include "bench/nodes.hpp"

#include <numa.h>
#include <numaif.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace tenure::tool {

std::vector<int> usable_nodes() {
  if (numa_available() < 0) return {};
  using Mask = std::unique_ptr<bitmask, decltype(&numa_bitmask_free)>;
  const Mask with_memory{numa_get_mems_allowed(), &numa_bitmask_free};
  const Mask with_cpus{numa_get_run_node_mask(), &numa_bitmask_free};
  std::vector<int> nodes;
  for (int node = 0; node <= numa_max_node(); ++node) {
    if (numa_bitmask_isbitset(with_memory.get(), node) != 0 &&
        numa_bitmask_isbitset(with_cpus.get(), node) != 0) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

void run_on_node(int node) {
  if (numa_run_on_node(node) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot move a thread to its node"};
  }
}

int node_of(const void* address) {
  void* page = const_cast<void*>(address);
  int node = -1;
  const bool is_known = move_pages(0, 1, &page, nullptr, &node, 0) == 0 && node >= 0;
  return is_known ? node : -1;
}

}  // namespace tenure::tool
