#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "inspect/target.hpp"

namespace tenure::tool {

/// What one look at a heap found.
struct HeapGraph {
  using NodeId = std::uint32_t;
  using TypeId = std::uint32_t;

  struct Member {
    std::string name;
    std::uint64_t offset;
    std::uint64_t bytes;
  };
  struct Type {
    std::string name;
    std::vector<Member> members{};

    /// The name of the member there, or else one like "+8".
    [[nodiscard]] std::string member_at(std::uint64_t offset) const;
  };
  struct Node {
    TypeId type;
    std::uint32_t words;
    std::size_t first_edge = 0;

    [[nodiscard]] std::uint64_t bytes() const { return std::uint64_t{words} * 8; }
  };
  struct Edge {
    NodeId target;
    std::uint32_t place;
    wire::Link link;
    /// From a stack, to an object that is held in another way too. It says what a thread happens to
    /// be working on, and nothing of who owns the object.
    bool is_in_passing;
  };
  struct Path {
    TypeId type;
    std::string steps;
    std::uint64_t bytes;
    std::string site{};  ///< Empty if none of its objects was sampled.
  };

  /// Throws std::runtime_error if the reply makes no sense.
  [[nodiscard]] static HeapGraph read(Reply reply);

  [[nodiscard]] std::span<const Edge> edges_of(NodeId node) const {
    const std::size_t end = node + 1 < nodes.size() ? nodes[node + 1].first_edge : edges.size();
    return std::span{edges}.subspan(nodes[node].first_edge, end - nodes[node].first_edge);
  }

  std::vector<Type> types;
  /// The first leads to one for each kind of root. Objects follow those.
  std::vector<Node> nodes;
  NodeId first_object = 0;
  std::vector<Edge> edges;
  std::map<NodeId, std::string> contents;
  std::vector<Path> paths;  ///< The most bytes first.
  std::chrono::nanoseconds pause{};
};

}  // namespace tenure::tool
