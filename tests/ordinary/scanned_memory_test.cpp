// Plain pointers in memory that the program asks Tenure to scan.
#include <array>
#include <atomic>
#include <coroutine>
#include <cstdint>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include <tenure/tenure.h>

#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(ScannedMemory);

TEST_P(ScannedMemory, KeepsObjectsInPlaceUntilItIsFreed) {
  auto** values = static_cast<long**>(tenure_scanned_alloc(sizeof(long*)));
  ExactHeap heap{options("--heap=16m --verify --poison")};
  Root<Weak<Node>> weak;
  heap.visit([&] {
    Node* node = make_lone_node(7);
    values[0] = &node->value;
    weak = make_weak(node);
  });
  values = static_cast<long**>(tenure_scanned_realloc(values, 100 * kib));
  shake(heap);
  EXPECT_EQ(values[1], nullptr);
  heap.visit([&] { EXPECT_EQ(&weak->get()->value, values[0]); });
  tenure_scanned_free(values);
  heap.collect();
  heap.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
}

TEST(ScannedAllocation, GivesZerosOfEverySizeAndRefusesTooMuch) {
  for (std::size_t bytes = 0; bytes < 10'000; bytes += 7) {
    auto* block = static_cast<char*>(tenure_scanned_alloc(bytes));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block) % alignof(std::max_align_t), 0U);
    ASSERT_TRUE(std::all_of(block, block + bytes, [](char byte) { return byte == 0; }));
    std::fill_n(block, bytes, 'x');
    tenure_scanned_free(block);
  }
  tenure_scanned_free(nullptr);
  EXPECT_EQ(tenure_scanned_alloc(SIZE_MAX), nullptr);
  EXPECT_EQ(tenure_last_status(), TENURE_OUT_OF_MEMORY);
}

struct alignas(128) ScannedLine : Scanned {
  Node* node = nullptr;
};

struct SuspendedTask {
  struct promise_type : Scanned {
    SuspendedTask get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };

  std::coroutine_handle<> handle;
};

SuspendedTask read_after_suspending(long& result) {
  const Node* node = make_lone_node(3);
  co_await std::suspend_always{};
  result = node->value;
}

TEST_P(ScannedMemory, ServesCoroutinesObjectsAndContainers) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  const auto line = std::make_unique<ScannedLine>();
  std::map<int, Value, std::less<>, ScannedAllocator<std::pair<const int, Value>>> values;
  long result = 0;
  const SuspendedTask task = heap.visit([&] {
    line->node = make_lone_node(1);
    values[0] = make_lone_node(2);
    return read_after_suspending(result);
  });
  shake(heap);
  heap.visit([&] { task.handle.resume(); });
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(line.get()) % 128, 0U);
  EXPECT_EQ(line->node->value, 1);
  EXPECT_EQ(values[0].as<Node>()->value, 2);
  EXPECT_EQ(result, 3);
}

TEST_P(ScannedMemory, PinnedObjectsGrowOld) {
  ExactHeap heap{options()};
  std::vector<Node*, ScannedAllocator<Node*>> nodes;
  Root<Weak<Node>> weak;
  heap.visit([&] {
    for (long value = 0; value < 3000; ++value) {
      nodes.push_back(make<Node>(nullptr, value));
      make_garbage(256);
    }
  });
  for (int age = 0; age < 20; ++age) heap.collect_young();
  heap.visit([&] { weak = make_weak(nodes[1500]); });
  nodes.clear();
  heap.collect_young();  // It would empty a reference to a young object.
  heap.visit([&] { EXPECT_NE(weak->get(), nullptr); });
}

TEST_P(ScannedMemory, OtherThreadsMakeAndFreeItDuringPauses) {
  Heap heap{options()};
  const std::vector<Ref<Node>> lists(10, make_list(100));
  std::jthread other{[](const std::stop_token& stop) {
    std::array<void*, 512> blocks{};
    for (std::size_t count = 0; !stop.stop_requested(); ++count) {
      tenure_scanned_free(
          std::exchange(blocks[count % blocks.size()], tenure_scanned_alloc(count % 5000)));
    }
    for (void* block : blocks) tenure_scanned_free(block);
  }};
  for (int round = 0; round < 30; ++round) heap.collect_young(), heap.collect();
  EXPECT_TRUE(is_intact_list(lists.back(), 100));
}

}  // namespace
}  // namespace tenure::test
