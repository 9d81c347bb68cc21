#include "inspect/heap_graph.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

namespace tenure::tool {
namespace {

using NodeId = HeapGraph::NodeId;

void expect(bool condition) {
  if (!condition) throw std::runtime_error{"the process has sent a graph that makes no sense"};
}

template <class Visit>
void for_each_reference(const Message& message, Visit visit) {
  wire::Reference reference{};
  for (std::size_t at = 0; at + sizeof reference <= message.data.size(); at += sizeof reference) {
    std::memcpy(&reference, &message.data[at], sizeof reference);
    visit(reference);
  }
}

/// A hash table with open addressing. One of nodes would take several times the time and memory.
class ObjectsByAddress {
 public:
  explicit ObjectsByAddress(std::vector<std::uint64_t> addresses)
      : addresses_{std::move(addresses)}, table_(std::bit_ceil(2 * addresses_.size() + 1), empty) {
    for (std::uint32_t object = 0; object < addresses_.size(); ++object) {
      table_[place_for(addresses_[object])] = object;
    }
  }

  [[nodiscard]] std::uint32_t at(std::uint64_t address) const {
    const std::uint32_t object = table_[place_for(address)];
    expect(object != empty);
    return object;
  }

 private:
  static constexpr std::uint32_t empty = std::numeric_limits<std::uint32_t>::max();

  [[nodiscard]] std::size_t place_for(std::uint64_t address) const {
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    for (std::size_t place = address * golden_ratio >> 30;; ++place) {
      place &= table_.size() - 1;
      if (table_[place] == empty || addresses_[table_[place]] == address) return place;
    }
  }

  std::vector<std::uint64_t> addresses_;
  std::vector<std::uint32_t> table_;
};

class GraphReader {
 public:
  explicit GraphReader(Reply reply) : reply_{std::move(reply)} {}

  HeapGraph read() && {
    add_root("(roots)");
    for (const Message& message : reply_) read_description(message);
    graph_.first_object = static_cast<NodeId>(graph_.nodes.size());
    for (const Message& message : reply_) read_objects(message);
    link(ObjectsByAddress{std::move(addresses_)});
    return std::move(graph_);
  }

 private:
  NodeId add_root(const std::string& name) {
    graph_.types.push_back({name});
    graph_.nodes.push_back({static_cast<HeapGraph::TypeId>(graph_.types.size() - 1), 0});
    return static_cast<NodeId>(graph_.nodes.size() - 1);
  }

  void read_description(const Message& message) {
    const auto& [kind, first, second, text] = message;
    if (kind == wire::Kind::root_name) {
      if (!root_named_.contains(text)) root_named_[text] = add_root('(' + text + ')');
      roots_.push_back(root_named_[text]);
    } else if (kind == wire::Kind::type_name) {
      expect(first < type_with_key_.size());
      type_with_key_[first] = static_cast<HeapGraph::TypeId>(graph_.types.size());
      graph_.types.push_back({text});
    } else if (kind == wire::Kind::member) {
      graph_.types.back().members.push_back({text, first, second});
    } else if (kind == wire::Kind::path) {
      expect(first < type_with_key_.size());
      graph_.paths.push_back({type_with_key_[first], text, second});
    } else if (kind == wire::Kind::site) {
      expect(!graph_.paths.empty());
      graph_.paths.back().site = text;
    } else if (kind == wire::Kind::pause) {
      graph_.pause = std::chrono::nanoseconds{first};
    }
  }

  void read_objects(const Message& message) {
    const auto latest = [&] { return static_cast<NodeId>(graph_.nodes.size() - 1); };
    if (message.kind == wire::Kind::contents) graph_.contents[latest()] = message.data;
    if (message.kind != wire::Kind::references) return;
    for_each_reference(message, [&](const wire::Reference& reference) {
      if (reference.words == 0) return;
      expect(graph_.nodes.size() < std::numeric_limits<NodeId>::max());
      graph_.nodes.push_back({type_with_key_[reference.type], reference.words});
      addresses_.push_back(reference.address);
    });
  }

  [[nodiscard]] NodeId holder_of(const wire::Reference& reference) const {
    const bool is_root = reference.link == wire::Link::root;
    expect(reference.holder <
           (is_root ? roots_.size() : graph_.nodes.size() - graph_.first_object));
    return is_root ? roots_[reference.holder] : graph_.first_object + reference.holder;
  }

  void for_all_references(auto visit) const {
    for (const Message& message : reply_) {
      if (message.kind == wire::Kind::references) for_each_reference(message, visit);
    }
  }

  // Counts each node's edges, and then puts them in their places.
  void link(const ObjectsByAddress& objects) {
    std::vector<std::size_t> next_edge(graph_.nodes.size());
    next_edge[0] = graph_.first_object - 1;
    for_all_references(
        [&](const wire::Reference& reference) { ++next_edge[holder_of(reference)]; });
    std::size_t edges = 0;
    for (std::size_t node = 0; node < next_edge.size(); ++node) {
      graph_.nodes[node].first_edge = edges;
      edges += std::exchange(next_edge[node], edges);
    }

    graph_.edges.resize(edges);
    for (NodeId root = 1; root < graph_.first_object; ++root) {
      graph_.edges[root - 1] = {root, 0, wire::Link::root, false};
    }
    const NodeId stacks = root_named_.contains("stack") ? root_named_.at("stack") : 0;
    NodeId next_object = graph_.first_object;
    for_all_references([&](const wire::Reference& reference) {
      const NodeId holder = holder_of(reference);
      const bool is_first = reference.words != 0;
      graph_.edges[next_edge[holder]++] = {
          is_first ? next_object++ : graph_.first_object + objects.at(reference.address),
          reference.place, reference.link, !is_first && holder == stacks};
    });
  }

  Reply reply_;
  HeapGraph graph_;
  std::map<std::string, NodeId> root_named_;
  std::vector<NodeId> roots_;  // One for each `root_name`, which may repeat.
  std::vector<HeapGraph::TypeId> type_with_key_ = std::vector<HeapGraph::TypeId>(1 << 16);
  std::vector<std::uint64_t> addresses_;
};

}  // namespace

std::string HeapGraph::Type::member_at(std::uint64_t offset) const {
  const auto found = std::ranges::find_if(
      members, [&](const Member& member) { return offset - member.offset < member.bytes; });
  return found != members.end() ? found->name : '+' + std::to_string(offset);
}

HeapGraph HeapGraph::read(Reply reply) { return GraphReader{std::move(reply)}.read(); }

}  // namespace tenure::tool
