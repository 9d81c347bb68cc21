#include "report/flame.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tenure::tool {
namespace {

/// No node outweighs its parent and ties keep the tree's order, so a parent precedes its children.
std::vector<std::size_t> heaviest_nodes(const CallTree& tree, std::size_t count) {
  std::vector<std::size_t> order(tree.nodes().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t index) { return tree.nodes()[index].bytes; });
  order.resize(std::min(order.size(), count));
  return order;
}

/// The part of a box's top on which nothing stands yet.
struct Ledge {
  std::size_t depth = 0;
  double start_bytes = 0;
  double end_bytes = 0;
};

}  // namespace

std::vector<FlameBox> lay_out_flames(const CallTree& tree, std::size_t max_nodes) {
  if (!tree.has_stacks()) return {};
  std::vector<FlameBox> boxes;
  Ledge ground;
  std::map<std::size_t, Ledge> ledge_of_frame;
  for (const std::size_t index : heaviest_nodes(tree, max_nodes)) {
    const CallTree::Node& node = tree.nodes()[index];
    Ledge& below = index == CallTree::root ? ground : ledge_of_frame.at(node.parent);
    const double start = below.start_bytes;
    below.start_bytes += node.bytes;
    boxes.push_back(
        {tree.name_of(node), node.is_type ? "type" : "frame", below.depth, start, node.bytes});
    if (!node.is_type) ledge_of_frame[index] = {below.depth + 1, start, start + node.bytes};
  }
  for (const auto& [index, ledge] : ledge_of_frame) {
    const double rest = ledge.end_bytes - ledge.start_bytes;
    if (rest > 0)
      boxes.push_back({"[smaller ones]", "folded", ledge.depth, ledge.start_bytes, rest});
  }
  return boxes;
}

}  // namespace tenure::tool
