#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/address.hpp"

namespace tenure::gc {

/// A usable NUMA node, counted from 0. The kernel's ids may have holes, so they index no table.
using Node = unsigned;

/// What the system says of its nodes. Tests make their own.
struct NumaFacts {
  struct NodeFacts {
    int id;
    std::size_t memory_bytes;
    bool allowed;  ///< By `cpuset.mems`.
  };
  std::vector<NodeFacts> nodes;
  std::function<int(int from_id, int to_id)> distance;
  std::function<int()> current_id;
  std::function<bool(Range range, int id)> prefer;  ///< False if the system refuses.

  /// Has no nodes where NUMA calls are refused, or where the program was given a memory policy of
  /// its own. A seccomp filter may kill for those calls, so under one they are made only on demand.
  [[nodiscard]] static NumaFacts of_this_machine(bool even_under_a_filter = false);
};

/// The nodes that a heap keeps pages for. With fewer than two usable, it is one node that costs
/// nothing to ask about.
class Topology {
 public:
  Topology() : Topology{NumaFacts{}} {}
  explicit Topology(NumaFacts facts);

  [[nodiscard]] unsigned node_count() const { return static_cast<unsigned>(nodes_.size()); }
  [[nodiscard]] int id_of(Node node) const { return nodes_[node].id; }
  [[nodiscard]] std::size_t memory_bytes(Node node) const { return nodes_[node].memory_bytes; }

  /// In the kernel's units, where a node is 10 from itself.
  [[nodiscard]] int distance(Node from, Node to) const { return nodes_[from].distances[to]; }
  /// Every node, starting with `from`.
  [[nodiscard]] const std::vector<Node>& nearest_first(Node from) const {
    return nodes_[from].nearest_first;
  }

  /// The usable node nearest to this thread. It may migrate, so ask once per operation.
  [[nodiscard]] Node current_node() const { return nodes_.size() == 1 ? 0 : ask_current_node(); }

  /// Has the range's memory come from `node` while that has room. No thread's policy changes.
  void place(Range range, Node node) const;

 private:
  struct UsableNode {
    int id;
    std::size_t memory_bytes;
    std::vector<int> distances;
    std::vector<Node> nearest_first;
  };

  [[nodiscard]] Node ask_current_node() const;

  NumaFacts facts_;
  std::vector<UsableNode> nodes_;
  std::vector<Node> nearest_to_id_;
};

}  // namespace tenure::gc
