#include "platform/numa.hpp"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "platform/process_status.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

constexpr int local_distance = 10;

/// A set of nodes, as the kernel's calls take it.
class NodeMask {
 public:
  static constexpr std::size_t most_nodes = 1024;                 // Linux cannot be built for more.
  static constexpr unsigned long size_argument = most_nodes + 1;  // The kernel takes one off.

  void add(int id) { words_.at(static_cast<std::size_t>(id) / 64) |= bit_of(id); }
  [[nodiscard]] bool has(int id) const {
    return (words_.at(static_cast<std::size_t>(id) / 64) & bit_of(id)) != 0;
  }
  [[nodiscard]] bool is_empty() const { return words_ == decltype(words_){}; }
  [[nodiscard]] std::uint64_t* data() { return words_.data(); }

 private:
  static std::uint64_t bit_of(int id) { return std::uint64_t{1} << (id % 64); }

  std::array<std::uint64_t, most_nodes / 64> words_{};
};

int current_node_id() {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return static_cast<int>(node);
}

bool prefer_node(Range range, int id) {
  NodeMask mask;
  mask.add(id);
  return syscall(SYS_mbind, range.begin, range.size(), long{MPOL_PREFERRED}, mask.data(),
                 NodeMask::size_argument, 0L) == 0;
}

// A range's policy overrides the thread's, which is the one that numactl sets.
bool policy_leaves_the_choice_open(const std::vector<int>& allowed) {
  int mode = 0;
  NodeMask named;
  if (syscall(SYS_get_mempolicy, &mode, named.data(), NodeMask::size_argument, 0L, 0L) != 0) {
    return false;
  }
  // The policies that name no node mean the local one.
  return named.is_empty() || ((mode & ~MPOL_MODE_FLAGS) == MPOL_BIND &&
                              std::ranges::all_of(allowed, [&](int id) { return named.has(id); }));
}

std::string read_node_file(const std::string& name) {
  return read_small_file("/sys/devices/system/node/" + name);
}

// A node's file lists its distances in the order of the online nodes.
int read_distance(const std::vector<int>& online, int from, int to) {
  const std::string text = read_node_file("node" + std::to_string(from) + "/distance");
  const std::vector<std::string_view> distances = split(text, " ");
  const auto index = static_cast<std::size_t>(std::ranges::find(online, to) - online.begin());
  return index < distances.size() ? static_cast<int>(to_unsigned(distances[index]).value_or(0)) : 0;
}

bool is_usable(const NumaFacts& facts, const NumaFacts::NodeFacts& node) {
  if (!node.allowed || node.memory_bytes == 0) return false;
  const Mapping probe{system_page_bytes()};
  return facts.prefer(probe.range(), node.id);
}

}  // namespace

NumaFacts NumaFacts::of_this_machine(bool even_under_a_filter) {
  const std::vector<int> online = parse_id_list(read_node_file("online"));
  if (online.size() < 2) return {};
  const std::string status = read_own_status();
  const bool is_filtered = to_unsigned(value_of("Seccomp:", status)).value_or(0) != 0;
  if (status.empty() || (is_filtered && !even_under_a_filter)) return {};
  std::vector<int> allowed = parse_id_list(value_of("Mems_allowed_list:", status));
  if (allowed.empty()) allowed = online;  // The kernel has no cpusets.
  if (!policy_leaves_the_choice_open(allowed)) return {};

  const auto distance = [online](int from, int to) { return read_distance(online, from, to); };
  NumaFacts facts{{}, distance, &current_node_id, &prefer_node};
  for (const int id : online) {
    const std::string number = std::to_string(id);
    const std::optional<std::size_t> bytes =
        bytes_of("Node " + number + " MemTotal:", read_node_file("node" + number + "/meminfo"));
    facts.nodes.push_back({id, bytes.value_or(0), std::ranges::find(allowed, id) != allowed.end()});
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
    std::vector<std::pair<int, Node>> by_distance;
    for (Node to = 0; to < node_count(); ++to)
      by_distance.emplace_back(distance_between(id, id_of(to)), to);
    std::ranges::sort(by_distance);
    std::vector<Node> order;
    for (const auto& [distance, to] : by_distance) order.push_back(to);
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
