#include "inspect/holdings.hpp"

#include <vector>

#include "inspect/dominators.hpp"

namespace tenure::tool {
namespace {

using Place = HeapGraph::NodeId;

// An object that another of its type dominates is already counted with that one. Numbering the tree
// so that each subtree is a range of numbers tells which those are.
std::vector<std::uint64_t> retained_by_type(const HeapGraph& graph) {
  const auto [order, parent] = find_dominators(graph);
  const auto count = static_cast<Place>(order.size());
  std::vector<std::uint64_t> retained(count);
  std::vector<Place> subtree_size(count, 1);
  for (Place place = count - 1; place != 0; --place) {
    retained[place] += graph.nodes[order[place]].bytes();
    retained[parent[place]] += retained[place];
    subtree_size[parent[place]] += subtree_size[place];
  }

  std::vector<Place> numbered(count);
  std::vector<Place> next_number_below(count, 1);
  for (Place place = 1; place < count; ++place) {
    const Place number = next_number_below[parent[place]];
    next_number_below[parent[place]] += subtree_size[place];
    next_number_below[place] = number + 1;
    numbered[number] = place;
  }

  std::vector<std::uint64_t> totals(graph.types.size());
  std::vector<Place> counted_up_to(graph.types.size());
  for (Place number = 1; number < count; ++number) {
    const Place place = numbered[number];
    const HeapGraph::TypeId type = graph.nodes[order[place]].type;
    if (number < counted_up_to[type]) continue;
    counted_up_to[type] = number + subtree_size[place];
    totals[type] += retained[place];
  }
  return totals;
}

}  // namespace

Holdings Holdings::of(const HeapGraph& graph) {
  std::vector<OfType> totals(graph.types.size());
  for (const HeapGraph::Node& node : std::span{graph.nodes}.subspan(graph.first_object)) {
    totals[node.type].objects += 1;
    totals[node.type].bytes += node.bytes();
  }
  const std::vector<std::uint64_t> retained = retained_by_type(graph);

  Holdings holdings;
  holdings.pause = graph.pause;
  for (std::size_t type = 0; type < totals.size(); ++type) {
    if (totals[type].objects == 0) continue;
    OfType& named = holdings.by_type[graph.types[type].name];
    for (OfType* sum : {&named, &holdings.all}) {
      sum->objects += totals[type].objects;
      sum->bytes += totals[type].bytes;
    }
    named.retained_bytes += retained[type];
  }
  for (const HeapGraph::Path& path : graph.paths) {
    AlongPath& held = holdings.by_path[{graph.types[path.type].name, path.steps}];
    held.bytes += path.bytes;
    if (held.site.empty()) held.site = path.site;
  }
  return holdings;
}

}  // namespace tenure::tool
