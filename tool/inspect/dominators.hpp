#pragma once

#include <vector>

#include "inspect/heap_graph.hpp"

namespace tenure::tool {

/// A node *dominates* another if every path from the roots to that one goes through it.
struct Dominators {
  /// The nodes that the roots reach, each after those that dominate it.
  std::vector<HeapGraph::NodeId> order;
  /// For each place in that order, the place of the nearest of those. The first has itself.
  std::vector<HeapGraph::NodeId> parent;
};

/// It leaves out the edges that are in passing, and does not recurse, however long a list is.
[[nodiscard]] Dominators find_dominators(const HeapGraph& graph);

}  // namespace tenure::tool
