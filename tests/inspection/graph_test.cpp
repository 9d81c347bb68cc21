// What the command works out from a graph.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "inspect/holdings.hpp"

namespace tenure::test {
namespace {

using tool::HeapGraph;
using Adjacency = std::vector<std::vector<HeapGraph::NodeId>>;

/// Node 0 is the root, and node N has N words and the type N modulo 3.
HeapGraph graph_of(const Adjacency& targets) {
  HeapGraph graph;
  graph.types = {{"0"}, {"1"}, {"2"}};
  graph.first_object = 1;
  for (std::uint32_t node = 0; node < targets.size(); ++node) {
    graph.nodes.push_back({node % 3, node, graph.edges.size()});
    for (const auto target : targets[node])
      graph.edges.push_back({target, 0, tool::wire::Link::member, false});
  }
  return graph;
}

std::set<HeapGraph::NodeId> reached_without(const Adjacency& targets, HeapGraph::NodeId removed) {
  std::set<HeapGraph::NodeId> reached{0};
  for (std::vector<HeapGraph::NodeId> open{0}; !open.empty();) {
    const HeapGraph::NodeId node = open.back();
    open.pop_back();
    for (const auto target : targets[node]) {
      if (target != removed && reached.insert(target).second) open.push_back(target);
    }
  }
  return reached;
}

TEST(RetainedSizes, AreWhatRemovingAnyOneObjectOfTheTypeWouldFree) {
  std::mt19937 random{1};
  for (int round = 0; round < 500; ++round) {
    const std::uint32_t count = 2 + random() % 30;
    Adjacency targets(count);
    for (std::uint32_t node = 1; node < count; ++node)
      targets[node - 1 - random() % std::min(node, 4U)].push_back(node);
    for (auto extra = random() % count; extra != 0; --extra)
      targets[random() % count].push_back(1 + random() % (count - 1));
    for (auto& edges : targets) std::ranges::shuffle(edges, random);

    std::map<std::string, std::set<HeapGraph::NodeId>> freed;
    for (std::uint32_t removed = 1; removed < count; ++removed) {
      const std::set<HeapGraph::NodeId> reached = reached_without(targets, removed);
      for (std::uint32_t node = 1; node < count; ++node) {
        if (!reached.contains(node)) freed[std::to_string(removed % 3)].insert(node);
      }
    }
    const tool::Holdings holdings = tool::Holdings::of(graph_of(targets));
    for (const auto& [type, nodes] : freed) {
      ASSERT_EQ(holdings.by_type.at(type).retained_bytes,
                8 * std::reduce(nodes.begin(), nodes.end()))
          << "type " << type << " in " << testing::PrintToString(targets);
    }
  }
}

TEST(RetainedSizes, AStackThatOnlyUsesAnObjectTakesNothingFromItsOwner) {
  HeapGraph graph = graph_of({{1, 2}, {2}, {}});
  EXPECT_EQ(tool::Holdings::of(graph).by_type.at("1").retained_bytes, 8U);
  graph.edges[1].is_in_passing = true;
  EXPECT_EQ(tool::Holdings::of(graph).by_type.at("1").retained_bytes, 24U);
}

TEST(GraphFromAProcess, OneThatMakesNoSenseIsRefused) {
  const tool::wire::Reference orphan{.address = 64,
                                     .words = 2,
                                     .type = 1,
                                     .link = tool::wire::Link::member,
                                     .holder = 9,
                                     .place = 0};
  const std::string bytes{reinterpret_cast<const char*>(&orphan), sizeof orphan};
  EXPECT_THROW(static_cast<void>(HeapGraph::read({{tool::wire::Kind::references, 0, 0, bytes}})),
               std::runtime_error);
}

}  // namespace
}  // namespace tenure::test
