// NUMA nodes as the kernel reports them, whatever the heap believes.
#pragma once

#include <vector>

namespace tenure::tool {

/// The nodes where this thread may both run and allocate. Empty if the kernel will not tell.
[[nodiscard]] std::vector<int> usable_nodes();

/// Confines this thread to the CPUs of one node.
void run_on_node(int node);

/// The node that holds an address, or -1 if the kernel will not tell.
[[nodiscard]] int node_of(const void* address);

}  // namespace tenure::tool
