#include "platform/numa.hpp"

#include <numa.h>
#include <numaif.h>
#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>

#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

constexpr int local_distance = 10;

using NodeMask = std::unique_ptr<bitmask, decltype(&numa_bitmask_free)>;

int current_node_id() {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return static_cast<int>(node);
}

// numa_tonode_memory() would do, but it prints when it is refused.
bool prefer_node(Range range, int id) {
  const NodeMask mask{numa_allocate_nodemask(), &numa_bitmask_free};
  numa_bitmask_setbit(mask.get(), static_cast<unsigned>(id));
  return mbind(pointer_at(range.begin), range.size(), MPOL_PREFERRED, mask->maskp, mask->size + 1,
               0) == 0;
}

bool is_usable(const NumaFacts& facts, const NumaFacts::NodeFacts& node) {
  if (!node.allowed || node.memory_bytes == 0) return false;
  const Mapping probe{system_page_bytes()};
  return facts.prefer(probe.range(), node.id);
}

}  // namespace

NumaFacts NumaFacts::of_this_machine() {
  NumaFacts facts{{}, &numa_distance, &current_node_id, &prefer_node};
  if (numa_available() < 0 || numa_max_node() == 0) return facts;
  const NodeMask allowed{numa_get_mems_allowed(), &numa_bitmask_free};
  for (int id = 0; id <= numa_max_node(); ++id) {
    if (numa_bitmask_isbitset(numa_nodes_ptr, static_cast<unsigned>(id)) == 0) continue;
    const auto bytes = static_cast<std::size_t>(std::max(0LL, numa_node_size64(id, nullptr)));
    facts.nodes.push_back(
        {id, bytes, numa_bitmask_isbitset(allowed.get(), static_cast<unsigned>(id)) != 0});
  }
  return facts;
}

Topology::Topology(NumaFacts facts) : facts_{std::move(facts)} {
  for (const NumaFacts::NodeFacts& node : facts_.nodes) {
    if (is_usable(facts_, node)) nodes_.push_back({node.id, node.memory_bytes, {}, {}});
  }
  if (nodes_.size() < 2) {
    nodes_ = {{nodes_.empty() ? 0 : nodes_[0].id, SIZE_MAX, {local_distance}, {0}}};
    return;
  }

  const auto distance_between = [&](int from, int to) {
    return from == to ? local_distance : std::max(local_distance + 1, facts_.distance(from, to));
  };
  const auto sorted_from = [&](int id) {
    std::vector<Node> order(nodes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Node to) { return distance_between(id, id_of(to)); });
    return order;
  };
  for (UsableNode& node : nodes_) {
    for (const UsableNode& to : nodes_) node.distances.push_back(distance_between(node.id, to.id));
    node.nearest_first = sorted_from(node.id);
  }
  for (const NumaFacts::NodeFacts& node : facts_.nodes) {
    const auto id = static_cast<std::size_t>(node.id);
    nearest_to_id_.resize(std::max(nearest_to_id_.size(), id + 1));
    nearest_to_id_[id] = sorted_from(node.id).front();
  }
}

Node Topology::ask_current_node() const {
  const auto id = static_cast<std::size_t>(facts_.current_id());
  return id < nearest_to_id_.size() ? nearest_to_id_[id] : 0;
}

void Topology::place(Range range, Node node) const {
  if (nodes_.size() > 1) facts_.prefer(range, id_of(node));
}

}  // namespace tenure::gc
