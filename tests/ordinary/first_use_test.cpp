// Threads that nobody attached, as in a pool that another library owns.
#include <functional>
#include <future>

#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(FirstUse);

TEST_P(FirstUse, OfAnyKindAttachesTheThreadUntilItExits) {
  Heap heap{options()};
  Node* node = make<Node>(make<Node>());
  Node* fresh = make<Node>();
  Array<Slot>& zeroes = *make_array<Slot>(64);
  const Root<Node> root = node;
  const std::vector<std::function<void()>> uses{
      [] { make<Node>(); },
      [] { EXPECT_NE(tenure_weak_make(nullptr), nullptr); },
      [&] { EXPECT_NE(node->next.get(), nullptr); },
      [&] { fresh->next = node; },
      [&] { fill_slots(zeroes.data(), zeroes.size(), node); },
      [&] { EXPECT_EQ(root.get(), node); },
      [&] { EXPECT_EQ(Root<Node>{node}.get(), node); },
      [&] { pin(node), unpin(node); },
      [&] { EXPECT_FALSE(node->next.compare_exchange(fresh, nullptr)); },
      [] { adjust_external_bytes(1); }};
  for (const std::function<void()>& use : uses) {
    std::jthread{[&] {
      use();
      EXPECT_EQ(tenure_current_heap(), heap.handle()) << "use " << &use - uses.data();
    }}.join();
    EXPECT_EQ(heap.statistics().attached_threads, 1);
  }
}

TEST_P(FirstUse, LetsAnAsynchronousTaskKeepItsObjects) {
  Heap heap{options("--heap=8m --poison")};
  const auto task = [] {
    const Node* list = make_list(1'000);
    make_garbage(20 * mib);
    return is_intact_list(list, 1'000);
  };
  auto first = std::async(std::launch::async, task);
  auto second = std::async(std::launch::async, task);
  EXPECT_TRUE(first.get() && second.get());
}

TEST_P(FirstUse, OutlastsAnAttachGuard) {
  Heap heap{options()};
  std::jthread{[&] {
    make<Node>();
    { const Attach guard{heap}; }
    EXPECT_EQ(tenure_current_heap(), heap.handle());
  }}.join();
}

TEST_P(FirstUse, LetsAPoolOutliveOneHeapAndServeTheNext) {
  constexpr int heaps = 4;
  enum Way { asleep, spinning, inside_blocking, ways };
  std::atomic<int> round = 0;
  std::atomic<int> finished = 0;
  const auto serve = [&](int way) {
    for (int served = 0; served <= heaps; ++served) {
      if (way == asleep) round.wait(served);
      if (way == inside_blocking) blocking([&] { round.wait(served); });
      while (round == served) std::this_thread::yield();
      EXPECT_TRUE(served == heaps || is_intact_list(make_list(10'000), 10'000));
      ++finished;
    }
  };
  std::vector<std::jthread> pool;
  for (int way = 0; way < ways; ++way) pool.emplace_back(serve, way);
  while (round < heaps) {
    Heap heap{options()};
    ++round;
    round.notify_all();
    ASSERT_TRUE(eventually([&] { return finished == round * ways; }));
    EXPECT_EQ(heap.statistics().attached_threads, 1 + ways);
    if (round % 2 == 0) heap.collect();
  }
  ++round;
  round.notify_all();
}

TEST_P(FirstUse, CannotChooseBetweenTwoHeaps) {
  const Heap first{options()};
  const Heap second{options()};
  std::jthread{[] {
    EXPECT_CONTAINS(message_of<UsageError>([] { make<Node>(); }), "none or several");
  }}.join();
}

}  // namespace
}  // namespace tenure::test
