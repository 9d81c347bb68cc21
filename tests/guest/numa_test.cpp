// Where the kernel says that objects are, in a guest with nodes 0 and 1.
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstdio>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>

#include "bench/nodes.hpp"
#include "guest/cgroup.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

using tool::node_of;
using tool::run_on_node;
using Bytes = Array<char>;

constexpr std::size_t small_bytes = 2000;
constexpr std::size_t medium_bytes = 48'000;
constexpr std::size_t large_bytes = 6 * mib;

struct Fixed {
  long value = 0;
  static constexpr bool movable = false;
};

// The kernel places a page when it is first written.
int node_of_new(std::size_t bytes) {
  char& last = (*make_array<char>(bytes))[bytes - 1];
  last = 1;
  return node_of(&last);
}

void expect_new_objects_on(int node) {
  for (const std::size_t bytes : {small_bytes, medium_bytes, large_bytes}) {
    EXPECT_EQ(node_of_new(bytes), node) << "an object of " << bytes << " bytes";
  }
  EXPECT_EQ(node_of(make<Fixed>()), node) << "an object that never moves";
}

template <class Work>
void on_a_thread_of(int node, Heap& heap, Work work) {
  run_on_threads(heap, 1, [&](std::size_t) {
    run_on_node(node);
    work();
  });
}

nlohmann::json bench_locality(const std::string& flags) {
  const std::string command = "tenure bench locality --json " + flags;
  const std::unique_ptr<FILE, decltype(&pclose)> output{popen(command.c_str(), "r"), &pclose};
  nlohmann::json result = nlohmann::json::parse(output.get());
  std::cout << result << '\n';
  EXPECT_EQ(result["nodes"], 2);
  EXPECT_GE(result["relocated_bytes"], 256 * mib);
  for (const auto& bytes : result["relocated_bytes_by_node"]) EXPECT_GE(bytes, 100 * mib);
  return result;
}

TEST(Numa, RelocationKeepsDataOnItsNode) { EXPECT_GE(bench_locality("")["home_share"], 0.99); }

TEST(Numa, RelocationScattersDataWithThePolicyOff) {
  EXPECT_LT(bench_locality("--numa off")["home_share"], 0.9);
}

// The reader has a CPU to itself and never rests, so it gets to many objects before the one worker.
TEST(Numa, AMutatorPullsSmallAndMediumObjectsToItsNode) {
  constexpr std::size_t count = 25'000;
  run_on_node(0);
  Heap heap{"--collector=concurrent --heap=512m --concurrent-workers=1"};
  Array<Ref<Bytes>>& objects = *make_array<Ref<Bytes>>(2 * count);
  for (std::size_t i = 0; i < 2 * count; ++i) {
    objects[i] = make_array<char>(i % 50 < 2 ? medium_bytes : small_bytes);
  }
  heap.finish_collection();
  for (std::size_t i = 0; i < 2 * count; i += 2) objects[i] = nullptr;

  std::atomic<bool> has_collected = false;
  run_on_threads(heap, 2, [&](std::size_t thread) {
    run_on_node(static_cast<int>(thread));
    if (thread == 0) {
      heap.collect();
      has_collected = true;
    }
    while (!has_collected) {
      for (const Bytes* object : objects) keep_alive(object);
    }
  });
  heap.finish_collection();

  std::size_t small_pulled = 0;
  std::size_t medium_pulled = 0;
  for (const Bytes* object : objects) {
    if (object == nullptr || node_of(object) != 1) continue;
    (object->size() == small_bytes ? small_pulled : medium_pulled) += object->size();
  }
  EXPECT_GT(small_pulled, 0U);
  EXPECT_GT(medium_pulled, 0U);
  // Nothing but the reader took anything there.
  EXPECT_LE(small_pulled + medium_pulled, heap.relocated_bytes(0, 1, 1));
  EXPECT_EQ(heap.relocated_bytes(0, 1, 0), 0U);
}

TEST(Numa, AHeapLargerThanItsThreadsNodeSpillsToTheOther) {
  constexpr std::size_t object_bytes = 4 * mib - 64;
  run_on_node(0);
  const Heap heap{"--collector=serial --heap=1400m"};
  Array<Ref<Bytes>>& objects = *make_array<Ref<Bytes>>(1100 * mib / object_bytes);
  for (Ref<Bytes>& object : objects) {
    Bytes* bytes = make_array<char>(object_bytes);
    for (std::size_t at = 0; at < bytes->size(); at += 4 * kib) (*bytes)[at] = 1;
    object = bytes;
  }
  EXPECT_EQ(node_of(objects[0]), 0);
  EXPECT_EQ(node_of(objects[objects.size() - 1]), 1);
}

// As numactl does. Each bit is a node.
void set_memory_policy(long mode, unsigned long nodes) {
  ASSERT_EQ(syscall(SYS_set_mempolicy, mode, &nodes, 64L), 0);
}

TEST(Numa, APolicyThatNamesANodeIsObeyed) {
  run_on_node(0);
  for (const int mode : {MPOL_BIND, MPOL_PREFERRED, MPOL_INTERLEAVE}) {
    set_memory_policy(mode, 0b10);
    const Heap heap{"--heap=32m"};
    expect_new_objects_on(1);
  }
}

TEST(Numa, APolicyThatLeavesTheChoiceOpenKeepsBothNodes) {
  set_memory_policy(MPOL_BIND, 0b11);
  EXPECT_EQ(Heap{}.statistics().numa_nodes, 2U);
  set_memory_policy(MPOL_LOCAL, 0);
  EXPECT_EQ(Heap{}.statistics().numa_nodes, 2U);
  set_memory_policy(MPOL_INTERLEAVE, 0b11);
  EXPECT_EQ(Heap{}.statistics().numa_nodes, 1U);
}

TENURE_COLLECTOR_SUITE(NumaAllocation);

// The second visit to each node finds free pages that the other node's thread has used.
TEST_P(NumaAllocation, NewObjectsAreOnTheAllocatingThreadsNode) {
  Heap heap{options("--heap=64m")};
  ASSERT_EQ(heap.statistics().numa_nodes, 2U);
  for (const int node : {1, 0, 1, 0}) {
    on_a_thread_of(node, heap, [&] {
      expect_new_objects_on(node);
      make_garbage(16 * mib);
    });
    heap.collect();
  }
}

TEST_P(NumaAllocation, ARestrictedCpusetQuietlyGetsItsOnlyNode) {
  limit_memory_to_node(1);
  run_on_node(0);
  const CapturedStderr warnings;
  Heap heap{options("--heap=32m")};
  EXPECT_EQ(heap.statistics().numa_nodes, 1U);
  const Node* list = make_list(100'000);
  expect_new_objects_on(1);
  shake(heap);
  EXPECT_TRUE(is_intact_list(list, 100'000));
  EXPECT_EQ(node_of(list->next), 1);
  EXPECT_EQ(warnings.text(), "");
}

}  // namespace
}  // namespace tenure::test
