#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "report/call_tree.hpp"

namespace tenure::tool {

/// One rectangle of a flame graph.
struct FlameBox {
  std::string_view name;
  std::string_view kind;  ///< "frame", "type" or "folded".
  std::size_t depth = 0;
  double start_bytes = 0;  ///< From the left edge.
  double bytes = 0;
};

/// Boxes for the `max_nodes` heaviest nodes, the root first, and on each of them at most one more,
/// into which its other children are folded. None for a tree without stacks. The names are
/// `tree`'s.
[[nodiscard]] std::vector<FlameBox> lay_out_flames(const CallTree& tree, std::size_t max_nodes);

}  // namespace tenure::tool
