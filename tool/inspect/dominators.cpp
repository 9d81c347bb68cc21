// Lengauer and Tarjan's algorithm (TOPLAS, 1979), in its simple form. Nodes go by their places in a
// depth-first search.
#include "inspect/dominators.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace tenure::tool {
namespace {

using Place = HeapGraph::NodeId;
constexpr Place none = std::numeric_limits<Place>::max();

struct Search {
  std::vector<HeapGraph::NodeId> order;
  std::vector<Place> parent;
  /// The edges outside that tree, each as its target and its source. The last target is first.
  std::vector<std::pair<Place, Place>> edges;
};

Search search_depth_first(const HeapGraph& graph) {
  Search search{{0}, {0}, {}};
  std::vector<Place> place_of(graph.nodes.size(), none);
  place_of[0] = 0;
  std::vector<std::pair<Place, std::span<const HeapGraph::Edge>>> open{{0, graph.edges_of(0)}};
  while (!open.empty()) {
    const auto [source, rest] = open.back();
    if (rest.empty()) {
      open.pop_back();
      continue;
    }
    open.back().second = rest.subspan(1);
    const HeapGraph::Edge& edge = rest.front();
    if (edge.is_in_passing) continue;
    if (place_of[edge.target] == none) {
      place_of[edge.target] = static_cast<Place>(search.order.size());
      search.order.push_back(edge.target);
      search.parent.push_back(source);
      open.emplace_back(place_of[edge.target], graph.edges_of(edge.target));
    } else {
      search.edges.emplace_back(place_of[edge.target], source);
    }
  }
  std::ranges::sort(search.edges, std::greater{});
  return search;
}

/// The part of the search's tree that has been dealt with.
class Forest {
 public:
  explicit Forest(const std::vector<Place>& semidominator)
      : semidominator_{semidominator},
        ancestor_(semidominator.size(), none),
        best_(semidominator.size()) {
    std::iota(best_.begin(), best_.end(), 0);
  }

  void link(Place parent, Place child) { ancestor_[child] = parent; }

  /// The node with the earliest semidominator on the way up from `node`, short of the top.
  [[nodiscard]] Place evaluate(Place node) {
    for (Place at = node; ancestor_[at] != none && ancestor_[ancestor_[at]] != none;
         at = ancestor_[at]) {
      way_up_.push_back(at);
    }
    for (; !way_up_.empty(); way_up_.pop_back()) {
      const Place at = way_up_.back();
      const Place above = ancestor_[at];
      if (semidominator_[best_[above]] < semidominator_[best_[at]]) best_[at] = best_[above];
      ancestor_[at] = ancestor_[above];
    }
    return best_[node];
  }

 private:
  const std::vector<Place>& semidominator_;
  std::vector<Place> ancestor_;
  std::vector<Place> best_;
  std::vector<Place> way_up_;
};

}  // namespace

Dominators find_dominators(const HeapGraph& graph) {
  Search search = search_depth_first(graph);
  const auto count = static_cast<Place>(search.order.size());
  std::vector<Place> semidominator(count);
  std::iota(semidominator.begin(), semidominator.end(), 0);
  std::vector<Place> dominator(count, 0);
  // The nodes that wait for each semidominator, as linked lists.
  std::vector<Place> first_waiting(count, none);
  std::vector<Place> next_waiting(count, none);

  Forest forest{semidominator};
  auto edge = search.edges.begin();
  for (Place node = count - 1; node != 0; --node) {
    const Place parent = search.parent[node];
    Place earliest = parent;
    for (; edge != search.edges.end() && edge->first == node; ++edge) {
      earliest = std::min(earliest, semidominator[forest.evaluate(edge->second)]);
    }
    semidominator[node] = earliest;
    next_waiting[node] = std::exchange(first_waiting[earliest], node);
    forest.link(parent, node);
    for (Place waiting = std::exchange(first_waiting[parent], none); waiting != none;
         waiting = next_waiting[waiting]) {
      const Place best = forest.evaluate(waiting);
      dominator[waiting] = semidominator[best] < semidominator[waiting] ? best : parent;
    }
  }
  for (Place node = 1; node < count; ++node) {
    if (dominator[node] != semidominator[node]) dominator[node] = dominator[dominator[node]];
  }
  return {std::move(search.order), std::move(dominator)};
}

}  // namespace tenure::tool
