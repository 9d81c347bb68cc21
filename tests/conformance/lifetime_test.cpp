// Weak references, ephemerons, finalizers, destructors and memory outside the heap.
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <mutex>
#include <numeric>

#include "soak/random.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(WeakReferences);

TEST_P(WeakReferences, FollowALiveTargetAndEmptyAfterItDies) {
  ExactHeap heap{options("--heap=16m --verify")};
  std::vector<Root<Array<char>>> targets;
  std::vector<Root<Weak<Array<char>>>> weaks;
  heap.visit([&] {
    for (const std::size_t bytes : {std::size_t{8}, 100 * kib, mib}) {
      weaks.emplace_back(make_weak(targets.emplace_back(make_array<char>(bytes)).get()));
      make_garbage(256 * kib);
    }
  });
  shake(heap);
  heap.visit([&] {
    for (std::size_t at = 0; at < weaks.size(); ++at)
      EXPECT_EQ(weaks[at]->get(), targets[at].get());
  });
  targets.clear();
  heap.collect();
  heap.visit([&] {
    for (const auto& weak : weaks) EXPECT_EQ(weak->get(), nullptr);
  });
}

TEST_P(WeakReferences, DoNotKeepMemoryFromBeingReused) {
  const Heap heap{options()};
  std::vector<Root<Weak<Array<char>>>> weaks;
  for (int count = 0; count < 10'000; ++count)
    weaks.emplace_back(make_weak(make_array<char>(8 * kib)));
  EXPECT_GT(std::ranges::count(weaks, nullptr, &Weak<Array<char>>::get), 7'000);
}

TEST_P(WeakReferences, AreEmptyBeforeARevivingFinalizerStartsAndStayEmpty) {
  constexpr long count = 200;
  ExactHeap heap{options()};
  std::vector<Root<Weak<Node>>> weaks(count);
  std::vector<Root<Node>> revived(count);
  std::vector<std::atomic<bool>> has_started(count);
  heap.visit([&] {
    for (long index = 0; index < count; ++index) {
      Node* node = make<Node>(nullptr, index);
      weaks[index] = make_weak(node);
      add_finalizer(node, [&, index](Node* dead) {
        has_started[index] = true;
        EXPECT_EQ(weaks[index]->get(), nullptr);
        revived[index] = dead;
      });
    }
  });
  std::size_t finalized = 0;
  {
    const std::jthread reader{[&](const std::stop_token& stop) {
      const Attach guard{heap};
      for (long reads = 0; !stop.stop_requested(); ++reads) {
        const Node* node = weaks[reads % count]->get();
        // A read may keep its target through a collection, so they come ever more slowly.
        blocking([&] { std::this_thread::sleep_for(std::chrono::microseconds{reads / 8}); });
        if (node != nullptr) {
          EXPECT_FALSE(has_started[node->value]);
        }
        keep_alive(node);
      }
    }};
    for (; finalized < count * 9 / 10; finalized += heap.run_finalizers()) heap.collect();
  }
  heap.collect();
  EXPECT_EQ(finalized + heap.run_finalizers(), count);
  shake(heap);
  heap.visit([&] {
    for (long index = 0; index < count; ++index) {
      EXPECT_EQ(weaks[index]->get(), nullptr);
      EXPECT_EQ(revived[index]->value, index);
    }
  });
}

TENURE_COLLECTOR_SUITE(Ephemerons);

TEST_P(Ephemerons, KeepTheirValueForAsLongAsTheKeyLives) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  Root<Node> key;
  Root<Ephemeron<Node>> entry;
  heap.visit([&] { entry = make_ephemeron((key = make_lone_node(1)).get(), Value::immediate(2)); });
  shake(heap);
  heap.visit([&] {
    EXPECT_EQ(entry->value(), Value::immediate(2));
    entry->set_value(make_lone_node(3));
  });
  shake(heap);
  heap.visit([&] {
    EXPECT_EQ(entry->key(), key.get());
    EXPECT_EQ(entry->value().as<Node>()->value, 3);
    key = nullptr;
  });
  heap.collect();
  heap.visit([&] {
    entry->set_value(Value::immediate(4));
    EXPECT_EQ(entry->key(), nullptr);
    EXPECT_TRUE(entry->value().is_null());
  });
}

TEST_P(Ephemerons, AValueThatPointsAtItsOwnKeyDoesNotKeepIt) {
  ExactHeap heap{options()};
  Root<Ephemeron<Node>> entry;
  heap.visit([&] {
    Node* key = make<Node>();
    entry = make_ephemeron(key, make<Node>(key));
  });
  heap.collect();
  EXPECT_EQ(heap.visit([&] { return entry->key(); }), nullptr);
}

TEST_P(Ephemerons, ADeadOneDoesNotKeepItsValue) {
  ExactHeap heap{options()};
  Root<Node> key;
  Root<Weak<Node>> value;
  heap.visit([&] {
    value = make_weak(make<Node>());
    keep_alive(make_ephemeron((key = make<Node>()).get(), value->get()));
  });
  heap.collect();
  EXPECT_EQ(heap.visit([&] { return value->get(); }), nullptr);
}

/// Each link's value is the next one's key. `places` says where in a table each link goes.
void check_chain(const std::string& options, const std::vector<std::size_t>& places) {
  const std::size_t length = places.size();
  SCOPED_TRACE(length);
  ExactHeap heap{options};
  Root<Array<Ref<Ephemeron<long>>>> table;
  Root<long> head;
  heap.visit([&] {
    table = make_array<Ref<Ephemeron<long>>>(length);
    long* key = head = make<long>();
    for (const std::size_t place : places) {
      long* next = make<long>();
      (*table)[place] = make_ephemeron(std::exchange(key, next), next);
    }
  });
  const auto count_empty = [&] {
    return std::ranges::count(*table, nullptr, [](const auto& link) { return link->key(); });
  };
  heap.finish_collection();
  const std::uint64_t steps_before = heap.statistics().ephemeron_steps;
  heap.collect();
  const std::uint64_t steps = heap.statistics().ephemeron_steps - steps_before;
  EXPECT_GE(steps, length);
  EXPECT_LE(steps, 4 * length);
  EXPECT_EQ(heap.visit(count_empty), 0);
  head = Root<long>{};
  heap.collect();
  EXPECT_EQ(heap.visit(count_empty), length);
}

template <class Arrange>
void check_chains(const std::string& options, Arrange arrange) {
  for (std::size_t length = 10'000; length <= scaled(1'000'000U, 100); length *= 10) {
    std::vector<std::size_t> places(length);
    std::iota(places.begin(), places.end(), 0);
    arrange(places);
    check_chain(options, places);
  }
}

TEST_P(Ephemerons, AForwardChainTakesLinearWork) {
  check_chains(options("--heap=256m"), [](auto&) {});
}

TEST_P(Ephemerons, AReversedChainTakesLinearWork) {
  check_chains(options("--heap=256m"), std::ranges::reverse);
}

TEST_P(Ephemerons, AShuffledChainTakesLinearWork) {
  check_chains(options("--heap=256m"), [](auto& places) {
    soak::Random random{1};
    for (std::size_t left = places.size(); left > 1; --left) {
      std::swap(places[left - 1], places[random.below(left)]);
    }
  });
}

TENURE_COLLECTOR_SUITE(Finalizers);

TEST_P(Finalizers, RunOnceAfterDeathAndOnlyWhenAskedOnceTheProgramAsks) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  int runs = 0;
  Root<Node> root;
  heap.visit([&] {
    add_finalizer((root = make_list(100)).get(), [&](Node* dead) {
      EXPECT_TRUE(is_intact_list(dead, 100));
      ++runs;
    });
  });
  shake(heap);
  EXPECT_EQ(heap.run_finalizers(), 0);
  root = Root<Node>{};
  shake(heap);
  EXPECT_EQ(runs, 0);
  EXPECT_EQ(heap.statistics().pending_finalizers, 1);
  EXPECT_EQ(heap.run_finalizers(), 1);
  shake(heap);
  EXPECT_EQ(heap.run_finalizers(), 0);
  EXPECT_EQ(runs, 1);
}

TEST_P(Finalizers, FallDueInAYoungCollection) {
  ExactHeap heap{options()};
  heap.visit([&] { add_finalizer(make<Node>(), [](Node*) {}); });
  heap.collect_young();
  EXPECT_EQ(heap.run_finalizers(), 1);
}

TEST_P(Finalizers, ARevivedObjectCanBeFinalizedAgain) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  Root<Node> revived;
  const auto revive = [&](Node* dead) { revived = dead; };
  heap.visit([&] { revived = make_list(10); });
  for (int life = 0; life < 3; ++life) {
    heap.visit([&] { add_finalizer(std::exchange(revived, nullptr).get(), revive); });
    heap.collect();
    EXPECT_EQ(heap.run_finalizers(), 1);
    shake(heap);
    EXPECT_TRUE(heap.visit([&] { return is_intact_list(revived, 10); }));
  }
}

TEST_P(Finalizers, RingsAndLongChainsAreFinalizedWithinTwoCollections) {
  constexpr long ring_length = 1'000;
  constexpr long chain_length = scaled(100'000);
  ExactHeap heap{options("--heap=32m")};
  Mutex mutex;
  std::vector<int> runs(ring_length + chain_length);
  const auto finalize = [&](Node* dead) {
    const std::scoped_lock lock{mutex};
    make_garbage(kib);
    ++runs[dead->value];
  };
  heap.visit([&] {
    // A finalizer that ran on this thread or inside a pause would wait for this for ever.
    const std::scoped_lock lock{mutex};
    Node* ring = make_list(ring_length + chain_length);
    for (Node* node = ring; node != nullptr; node = node->next) add_finalizer(node, finalize);
    Node* last = ring;
    while (last->value > chain_length) last = last->next;
    last->next = ring;  // The rest is the chain.
    make_garbage(64 * mib);
  });
  // A stale word may have held the chain's end while the rest fell due. What is due keeps that end
  // alive until it has run, so the second collection is the one that finds it.
  std::size_t ran = 0;
  for (int collection = 0; collection < 2; ++collection) {
    heap.collect();
    ran += heap.run_finalizers();
  }
  EXPECT_EQ(ran, runs.size());
  EXPECT_EQ(std::ranges::count(runs, 1), runs.size());
}

TEST_P(Finalizers, TheFinalizerThreadRunsThemUnasked) {
  ExactHeap heap{options()};
  heap.start_finalizer_thread();
  heap.start_finalizer_thread();
  std::atomic<std::thread::id> ran_on;
  heap.visit(
      [&] { add_finalizer(make<Node>(), [&](Node*) { ran_on = std::this_thread::get_id(); }); });
  heap.collect();
  ASSERT_TRUE(eventually([&] { return ran_on.load() != std::thread::id{}; }));
  EXPECT_NE(ran_on.load(), std::this_thread::get_id());
}

TEST_P(Finalizers, AnAllocationWaitsForTheMemoryOfOneThatIsRunning) {
  ExactHeap heap{options()};
  heap.start_finalizer_thread();
  std::atomic<bool> has_started = false;
  heap.visit([&] {
    add_finalizer(make_array<char>(10 * mib), [&](Array<char>*) {
      const std::uint64_t before = heap.statistics().full_collections;
      has_started = true;
      EXPECT_TRUE(eventually([&] { return heap.statistics().full_collections > before; }));
    });
  });
  heap.collect();
  ASSERT_TRUE(eventually([&] { return has_started.load(); }));
  std::thread{[&] { heap.visit([] { EXPECT_NO_THROW(make_array<char>(10 * mib)); }); }}.join();
}

TEST_P(Finalizers, ThatKeepRenewingThemselvesDoNotKeepAnAllocationFromFailing) {
  std::atomic<bool> renews = true;
  const std::function<void(Node*)> renew = [&](Node* node) {
    if (renews) add_finalizer(node, std::cref(renew));
  };
  Heap heap{options()};
  heap.start_finalizer_thread();
  const Root kept = make_array<char>(10 * mib);
  for (int count = 0; count < 1000; ++count) renew(make<Node>());
  EXPECT_THROW(make_array<char>(10 * mib), OutOfMemory);
  renews = false;
}

TEST_P(Finalizers, DestructorsRunAsFinalizers) {
  const auto shared = std::make_shared<int>();
  ExactHeap heap{options()};
  heap.visit([&] { make<std::shared_ptr<int>>(shared); });
  EXPECT_EQ(shared.use_count(), 2);
  heap.collect();
  EXPECT_EQ(shared.use_count(), 1);
}

TEST_P(Finalizers, DestroyingTheHeapRunsAllThatAreLeft) {
  const auto shared = std::make_shared<int>();
  Root<std::shared_ptr<int>> still_reachable;
  {
    const Heap heap{options()};
    still_reachable = make<std::shared_ptr<int>>(shared);
    add_finalizer(make<Node>(), [shared](Node*) { make<std::shared_ptr<int>>(shared); });
  }
  EXPECT_EQ(shared.use_count(), 1);
}

/// A small object that owns 10 MiB outside the heap, and uses some of it.
class Wrapper {
 public:
  static constexpr std::ptrdiff_t bytes = 10 * mib;

  Wrapper() {
    std::memset(memory_, 1, 32 * kib);
    adjust_external_bytes(bytes);
  }
  Wrapper(const Wrapper&) = delete;
  Wrapper& operator=(const Wrapper&) = delete;
  ~Wrapper() {
    munmap(memory_, bytes);
    adjust_external_bytes(-bytes);
  }

 private:
  void* memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

class ExternalMemory : public EveryCollector {
 protected:
  template <class Drain>
  void drop_wrappers(Drain drain) {
    const ResidentGrowth growth;
    std::uint64_t most_owned = 0;
    for (int count = 0; count < scaled(10'000); ++count) {
      make<Wrapper>();
      most_owned = std::max(most_owned, heap_.statistics().external_bytes);
      drain();
    }
    EXPECT_GE(most_owned, Wrapper::bytes);
    EXPECT_LE(most_owned, 50 * Wrapper::bytes);
    if (!is_instrumented) {
      EXPECT_LT(growth.peak_bytes(), 160 * mib);  // Allows each of the 50 a huge page.
    }
  }

  Heap heap_{options("--heap=64m")};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(ExternalMemory);

TEST_P(ExternalMemory, StaysBoundedWhenTheProgramRunsFinalizers) {
  drop_wrappers([&] { heap_.run_finalizers(); });
}

TEST_P(ExternalMemory, StaysBoundedWithTheFinalizerThread) {
  heap_.start_finalizer_thread();
  drop_wrappers([] {});
}

}  // namespace
}  // namespace tenure::test
