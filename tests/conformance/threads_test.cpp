// Attaching, safepoints, blocking, and threads that share objects.
#include <malloc.h>
#include <pthread.h>

#include <atomic>
#include <latch>
#include <mutex>

#include "runtime/preemption.hpp"
#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(Threads);

TEST_P(Threads, AllocatingWithNoHeapOrInsideBlockingThrowsAndSaysWhy) {
  const auto allocate = [] { make<Node>(); };
  EXPECT_CONTAINS(message_of<UsageError>(allocate), "not attached");
  const Heap heap{options()};
  EXPECT_CONTAINS(message_of<UsageError>([&] { blocking(allocate); }), "blocking");
  EXPECT_NO_THROW(allocate());
}

TEST_P(Threads, AttachGuardsNest) {
  ExactHeap heap{options()};
  heap.visit([&] {
    heap.visit([&] { EXPECT_EQ(heap.statistics().attached_threads, 1); });
    EXPECT_NO_THROW(make<Node>());
  });
  EXPECT_EQ(heap.statistics().attached_threads, 0);
}

TEST_P(Threads, ThousandsOfShortThreadsLeaveNothingBehind) {
  constexpr std::size_t count = scaled(10'000);
  Heap heap{options()};
  const Root results{make_array<Ref<long>>(count)};
  const auto work = [&](std::size_t index) {
    const std::size_t depth = index % 3 == 0 ? 2 : 1;
    for (std::size_t at = 0; at < depth; ++at) EXPECT_EQ(tenure_attach(heap.handle()), TENURE_OK);
    (*results)[index] = make<long>(index);
    if (index % 2 == 0) return;
    for (std::size_t at = 0; at < depth; ++at) EXPECT_EQ(tenure_detach(heap.handle()), TENURE_OK);
  };
  shake(heap);
  const std::size_t malloced_before = mallinfo2().uordblks;
  for (std::size_t index = 0; index < count;) {
    std::vector<std::jthread> batch;
    while (batch.size() < 10) batch.emplace_back(work, index++);
    blocking([&] { batch.clear(); });
  }
  shake(heap);
  EXPECT_EQ(heap.statistics().attached_threads, 1);
  EXPECT_LT(mallinfo2().uordblks, malloced_before + 512 * kib);
  for (std::size_t index = 0; index < count; ++index) ASSERT_EQ(*(*results)[index], index);
}

TEST_P(Threads, BlockingPassesOnResultsAndExceptions) {
  const Heap heap{options()};
  int target = 0;
  EXPECT_EQ(*blocking([] { return std::make_unique<int>(5); }), 5);
  EXPECT_EQ(&blocking([&]() -> int& { return target; }), &target);
  EXPECT_EQ(blocking([] { return blocking([] { return 6; }); }), 6);
  EXPECT_THROW(blocking([] { throw std::range_error{"inside"}; }), std::range_error);
  EXPECT_NO_THROW(make<Node>());
}

TEST_P(Threads, ABlockedThreadKeepsItsObjectsWhileOthersCollect) {
  Heap heap{options("--heap=16m --poison")};
  const Node* list = make_list(1'000);
  run_on_threads(heap, 1, [&](std::size_t) { shake(heap); });
  EXPECT_TRUE(is_intact_list(list, 1'000));
}

TEST_P(Threads, PollingAndLoadingBothLetACollectionProceed) {
  Heap heap{options()};
  std::atomic<int> spinning = 0;
  std::atomic<bool> has_collected = false;
  run_on_threads(heap, 3, [&](std::size_t index) {
    if (index == 0) {
      EXPECT_TRUE(eventually([&] { return spinning == 2; }));
      heap.collect();
      has_collected = true;
      return;
    }
    Node* ring = make<Node>();
    ring->next = ring;
    for (++spinning; !has_collected;) {
      if (index == 1) {
        poll();
      } else {
        ring = ring->next;
      }
    }
  });
  EXPECT_GE(heap.statistics().full_collections, 1);
}

TEST_P(Threads, AThreadThatCannotBeStoppedIsNamedAndCountsAsPause) {
  const CapturedStderr warnings;
  ExactHeap heap{options("--heap=16m --safepoint-warning=50ms")};
  std::latch ready{2};
  std::latch collected{1};
  const std::jthread sleeper{[&] {
    pthread_setname_np(pthread_self(), "sleeper");
    const Attach guard{heap};
    blocking([&] {
      ready.count_down();
      collected.wait();
    });
  }};
  const std::jthread spinner{[&] {
    pthread_setname_np(pthread_self(), "spinner");
    const Attach guard{heap};
    const gc::InLibrary unstoppable;
    ready.count_down();
    while (warnings.text().empty()) std::this_thread::yield();
  }};
  ready.wait();
  heap.collect();
  collected.count_down();
  EXPECT_CONTAINS(warnings.text(), "spinner");
  EXPECT_EQ(warnings.text().find("sleeper"), std::string::npos);
  EXPECT_GE(heap.statistics().max_pause_ns, 50'000'000);
}

TEST_P(Threads, AStoreNeverParks) {
  const CapturedStderr warnings;
  ExactHeap heap{options("--heap=16m --safepoint-warning=20ms")};
  std::latch ready{1};
  std::atomic<bool> has_collected = false;
  const std::jthread storer{[&] {
    const Attach guard{heap};
    Slot& slot = (*make_array<Slot>(1))[0];
    const gc::InLibrary unstoppable;
    ready.count_down();
    while (warnings.text().empty() && !has_collected) {
      slot = Value::immediate(1);
      slot = nullptr;  // Takes the slow path.
    }
  }};
  ready.wait();
  heap.collect();
  has_collected = true;
  EXPECT_CONTAINS(warnings.text(), "a collection has waited");
}

TEST_P(Threads, AThreadThatWakesInAPauseWaitsForItsEnd) {
  ExactHeap heap{options()};
  std::latch asleep{1};
  std::latch paused{1};
  std::atomic<bool> has_woken = false;
  const std::jthread sleeper{[&] {
    const Attach guard{heap};
    blocking([&] {
      asleep.count_down();
      paused.wait();
    });
    has_woken = true;
  }};
  asleep.wait();
  const RootCallback in_the_pause{heap, [&](RootVisitor) {
                                    if (paused.try_wait()) return;
                                    paused.count_down();
                                    std::this_thread::sleep_for(std::chrono::milliseconds{30});
                                    EXPECT_FALSE(has_woken);
                                  }};
  heap.collect();
}

TEST_P(Threads, AMutexInTheHeapExcludesAndLetsItsOwnerCollect) {
  struct Guarded {
    Mutex mutex;
    long count = 0;
  };
  Heap heap{options("--heap=4m")};
  const Root shared{make<Guarded>()};
  run_on_threads(heap, 4, [&](std::size_t) {
    for (int step = 0; step < 500; ++step) {
      const std::scoped_lock lock{shared->mutex};
      const long seen = shared->count;
      make_garbage(8 * kib);
      shared->count = seen + 1;
    }
  });
  EXPECT_EQ(shared->count, 2'000);
  EXPECT_GT(heap.statistics().collections, 0);
  ASSERT_TRUE(shared->mutex.try_lock());
  EXPECT_FALSE(shared->mutex.try_lock());
  shared->mutex.unlock();
}

TEST_P(Threads, ARacingReaderSeesAFullyBuiltObject) {
  Heap heap{options("--heap=4m")};
  const Root mailbox{make<Node>(make_list(8))};
  run_on_threads(heap, 4, [&](std::size_t) {
    for (int step = 0; step < scaled(100'000); ++step) {
      mailbox->next = make_list(8);
      ASSERT_TRUE(is_intact_list(mailbox->next, 8));
    }
  });
}

TEST_P(Threads, ALockFreeStackLosesNoPush) {
  constexpr long pushes = scaled(20'000);
  Heap heap{options("--heap=8m")};
  const Root stack{make<Node>(make<Node>())};
  run_on_threads(heap, 4, [&](std::size_t) {
    for (long count = 0; count < pushes; ++count) {
      Node* top = stack->next;
      while (!stack->next.compare_exchange(top, make<Node>(top, top->value + 1))) {
      }
      make_garbage(256);
    }
  });
  EXPECT_TRUE(is_intact_list(stack->next, 4 * pushes + 1));
}

TEST_P(Threads, EachCollectCallGetsACollectionThatBeganAfterIt) {
  Heap heap{options()};
  run_on_threads(heap, 4, [&](std::size_t) {
    for (int step = 0; step < 20; ++step) {
      const std::uint64_t before = heap.statistics().full_collections;
      heap.collect();
      EXPECT_GT(heap.statistics().full_collections, before);
    }
  });
}

}  // namespace
}  // namespace tenure::test
