// Destructors that nobody asks for: when they run, and what they may do.
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Calls a function as it is destroyed. Each `Action` makes a destructor of its own.
template <class Action>
struct OnDeath {
  explicit OnDeath(Action its_action) : action{its_action} {}
  OnDeath(const OnDeath&) = delete;
  OnDeath& operator=(const OnDeath&) = delete;
  ~OnDeath() { action(); }

  Action action;
};

template <class Action>
void drop_mortals(long count, Action action) {
  for (long made = 0; made < count; ++made) make<OnDeath<Action>>(action);
}

TENURE_COLLECTOR_SUITE(Destructors);

TEST_P(Destructors, HaveRunWhenACollectionReturns) {
  int destroyed = 0;
  ExactHeap heap{options()};
  heap.visit([&] { drop_mortals(100, [&] { ++destroyed; }); });
  heap.collect();
  EXPECT_EQ(destroyed, 100);
  EXPECT_EQ(heap.statistics().pending_finalizers, 0);
  EXPECT_EQ(heap.run_finalizers(), 100);
  EXPECT_EQ(heap.run_finalizers(), 0);
}

TEST_P(Destructors, RunWhileTheProgramMakesOtherGarbageAndCountAsStalls) {
  int destroyed = 0;
  const Heap heap{options()};
  drop_mortals(1000, [&] { ++destroyed; });
  make_garbage(40 * mib);
  EXPECT_GT(destroyed, 900);
  EXPECT_GT(heap.statistics().stall_count, 0);
}

TEST_P(Destructors, ShareAPlainCounterAndAMapWithTheirConstructors) {
  long alive = 0;
  std::map<long, long> registry;
  {
    const Heap heap{options("--heap=4m")};
    for (long id = 0; id < scaled(200'000); ++id) {
      ++alive;
      registry[id] = id;
      drop_mortals(1, [&, id] { --alive, registry.erase(id); });
      ASSERT_EQ(alive, std::ssize(registry));
      if (id % 16 == 0) make_garbage(4 * kib);
    }
    EXPECT_LT(alive, scaled(200'000) / 2);
  }
  EXPECT_EQ(alive, 0);
  EXPECT_TRUE(registry.empty());
}

TEST_P(Destructors, ThatSleepOrComputeKeepTheProgramWaiting) {
  constexpr std::chrono::milliseconds while_long{100};
  int finished = 0;
  ExactHeap heap{options()};
  heap.visit([&] {
    drop_mortals(1, [&] { std::this_thread::sleep_for(while_long), ++finished; });
    drop_mortals(1, [&] {
      const auto end = std::chrono::steady_clock::now() + while_long;
      while (std::chrono::steady_clock::now() < end) poll();
      ++finished;
    });
  });
  heap.collect();
  EXPECT_EQ(finished, 2);
}

TEST_P(Destructors, MayAllocateAndCollect) {
  int destroyed = 0;
  ExactHeap heap{options("--heap=4m")};
  heap.visit([&] {
    drop_mortals(5, [&] {
      const Node* list = make_list(1000);
      drop_mortals(10, [&] { ++destroyed; });
      make_garbage(6 * mib);
      heap.collect();
      destroyed += is_intact_list(list, 1000) ? 1 : 0;
    });
  });
  heap.collect();
  heap.collect();
  EXPECT_EQ(destroyed, 55);
}

TEST_P(Destructors, MayForkAndRunInAChild) {
  if (is_instrumented) GTEST_SKIP() << "a child of a process with threads may start none there";
  const auto succeeds_in_child = [](auto check) {
    const pid_t child = tenure::fork();
    if (child == 0) std::_Exit(check() ? 0 : 1);
    int status = -1;
    blocking([&] { waitpid(child, &status, 0); });
    return status == 0;
  };
  bool has_forked = false;
  int destroyed = 0;
  Heap heap{options()};
  run_on_threads(heap, 1, [&](std::size_t) {
    drop_mortals(
        1, [&] { has_forked = succeeds_in_child([] { return make_garbage(40 * mib), true; }); });
  });
  heap.collect();
  EXPECT_TRUE(has_forked);
  EXPECT_TRUE(succeeds_in_child([&] {
    drop_mortals(100, [&] { ++destroyed; });
    heap.collect();
    return destroyed > 90;
  }));
}

TEST_P(Destructors, MayChangeAContainerThatIsGrowing) {
  Root<HashMap<long, long>> table;
  Root<Vector<long>> log;
  const Heap heap{options("--heap=4m --collect-every=2")};
  table = make<HashMap<long, long>>();
  log = make<Vector<long>>();
  constexpr long count = 300;
  for (long id = 1; id <= count; ++id) {
    table->insert(id, -id);
    log->push_back(id);
    drop_mortals(1, [&, id] {
      table->erase(id);
      if (id % 2 == 0) table->insert(-id, id), table->insert(-id - count, id + count);
      log->push_back(-id);
    });
    table->reserve(2 * table->size());
    log->shrink_to_fit();
    ASSERT_LE(log->size(), log->capacity());
  }
  for (const auto& [key, value] : *table) EXPECT_EQ(value, -key);
  for (long id = 1; id <= count; ++id) {
    const bool has_died = std::ranges::count(*log, -id) == 1;
    EXPECT_EQ(table->contains(id), !has_died);
    EXPECT_EQ(table->contains(-id), has_died && id % 2 == 0);
  }
  EXPECT_GT(log->size(), count + count / 2);
}

TEST_P(Destructors, AreLeftToAProgramThatRunsThemItself) {
  const std::thread::id program = std::this_thread::get_id();
  long elsewhere = 0;
  std::size_t ran = 0;
  Heap heap{options("--heap=8m")};
  for (int frame = 0; frame < scaled(400); ++frame) {
    ran += heap.run_finalizers();
    drop_mortals(500, [&] { elsewhere += std::this_thread::get_id() != program ? 1 : 0; });
    make_garbage(256 * kib);
  }
  EXPECT_GT(ran, 0);
  EXPECT_EQ(elsewhere, 0);
}

TEST_P(Destructors, DoNotFillTheHeapOfAProgramThatStopsRunningThem) {
  Heap heap{options("--heap=4m")};
  heap.run_finalizers();
  EXPECT_NO_THROW(drop_mortals(10'000, [bulk = std::array<char, 2000>{}] { keep_alive(&bulk); }));
}

TEST_P(Destructors, OverruleThatProgramOnlyAtTheFourthCollectionForWhatTheyOwn) {
  constexpr std::ptrdiff_t enough_to_collect = 65 * mib;
  int destroyed = 0;
  ExactHeap heap{options()};
  heap.run_finalizers();
  run_on_threads(heap, 1, [&](std::size_t) { drop_mortals(10, [&] { ++destroyed; }); });
  for (int collection = 0; collection < 4; ++collection) {
    EXPECT_EQ(destroyed, 0);
    heap.visit([&] { adjust_external_bytes(enough_to_collect); });
  }
  EXPECT_EQ(destroyed, 10);
}

TEST_P(Destructors, ThatAreSlowerThanTheProgramDoNotPileUp) {
  for (const bool has_thread : {false, true}) {
    std::atomic<long> destroyed = 0;
    long most_waiting = 0;
    Heap heap{options("")};
    if (has_thread) heap.start_finalizer_thread();
    for (long made = 0; made < scaled(20'000); ++made) {
      drop_mortals(1, [&, bulk = std::array<char, 16 * kib>{}] {
        const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds{10};
        while (std::chrono::steady_clock::now() < end) keep_alive(&bulk);
        ++destroyed;
      });
      most_waiting = std::max(most_waiting, made - destroyed);
    }
    EXPECT_LT(most_waiting, 8'000);
  }
}

TEST(DestructorThread, KeepsOnlyOneThreadWaiting) {
  std::atomic<bool> has_begun = false;
  std::atomic<bool> may_end = false;
  Heap heap{"--collector=serial --heap=16m"};
  run_on_threads(heap, 1, [&](std::size_t) {
    drop_mortals(2, [&] {
      has_begun = true;
      EXPECT_TRUE(eventually([&] { return may_end.load(); }));
    });
  });
  run_on_threads(heap, 2, [&](std::size_t index) {
    if (index == 0) return heap.collect();
    EXPECT_TRUE(eventually([&] { return has_begun.load(); }));
    const std::uint64_t stalls = heap.statistics().stall_count;
    make_garbage(64 * kib);
    EXPECT_EQ(heap.statistics().stall_count, stalls);
    may_end = true;
  });
}

TEST(DestructorThread, IsNotStartedUnderSerialUntilOneIsDue) {
  const std::size_t before = thread_count();
  Heap heap{"--collector=serial --heap=4m"};
  const Root kept = make<std::string>("alive");
  make_garbage(16 * mib);
  heap.collect();
  EXPECT_LE(thread_count(), before);
}

class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true, std::memory_order_acquire)) continue;
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

template <class Lock>
void keep_collecting_under(std::string_view options) {
  Lock lock;
  int destroyed = 0;
  Heap heap{options};
  {
    const std::scoped_lock held{lock};
    drop_mortals(100, [&] {
      const std::scoped_lock also_held{lock};
      ++destroyed;
    });
    make_garbage(32 * mib);
    EXPECT_EQ(destroyed, 0);
  }
  heap.collect();
  const std::scoped_lock held{lock};
  EXPECT_GT(destroyed, 90);
}

class LockingDestructors : public EveryCollector {
 protected:
  /// One of them gets the lock once it is free. The rest wait for the next occasion.
  template <class Lock>
  static void collect_under() {
    Lock lock;
    std::atomic<int> destroyed = 0;
    int plain = 0;
    ExactHeap heap{options()};
    heap.visit([&] {
      drop_mortals(100, [&] {
        const std::scoped_lock held{lock};
        ++destroyed;
      });
      drop_mortals(100, [&] { ++plain; });
    });
    {
      const std::scoped_lock held{lock};
      heap.collect();
      EXPECT_EQ(destroyed, 0);
      EXPECT_EQ(plain, 100);
    }
    ASSERT_TRUE(eventually([&] { return destroyed != 0; }));
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    EXPECT_EQ(destroyed, 1);
    heap.collect();
    EXPECT_EQ(destroyed, 100);
  }

  /// Returns the most of the 20 KB strings that there were at once.
  template <class Lock>
  static long always_allocate_under(long count) {
    Lock lock;
    long alive = 0;
    long most_alive = 0;
    const Heap heap{options("")};
    for (long made = 0; made < count; ++made) {
      const std::scoped_lock held{lock};
      most_alive = std::max(most_alive, ++alive);
      const auto leave = [&, text = std::string(20'000, 'x')] {
        const std::scoped_lock also_held{lock};
        --alive;
      };
      drop_mortals(1, leave);
    }
    return most_alive;
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(LockingDestructors);

TEST_P(LockingDestructors, EndTheWaitAtAMutex) { collect_under<Mutex>(); }
TEST_P(LockingDestructors, EndTheWaitAtAStandardMutex) { collect_under<std::mutex>(); }
TEST_P(LockingDestructors, EndTheWaitAtARecursiveMutex) { collect_under<std::recursive_mutex>(); }
TEST_P(LockingDestructors, EndTheWaitAtASharedMutex) { collect_under<std::shared_mutex>(); }

TEST_P(LockingDestructors, HoldUpNoCollectionAtAMutex) { keep_collecting_under<Mutex>(options()); }
TEST_P(LockingDestructors, HoldUpNoCollectionAtAStandardMutex) {
  keep_collecting_under<std::mutex>(options());
}
// It takes the whole of the first patience, so one collector has to do.
TEST(SpinningDestructors, HoldUpNoCollection) { keep_collecting_under<SpinLock>("--heap=16m"); }

TEST_P(LockingDestructors, HaveEndedWhenTheProgramCountsThem) {
  std::mutex lock;
  int destroyed = 0;
  ExactHeap heap{options()};
  heap.visit([&] {
    drop_mortals(10, [&] {
      lock.lock(), lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
      ++destroyed;
    });
  });
  {
    const std::scoped_lock held{lock};
    heap.collect();
  }
  EXPECT_EQ(heap.run_finalizers(), 10);
  EXPECT_EQ(destroyed, 10);
}

TEST_P(LockingDestructors, HoldUpNoOtherKind) {
  Mutex lock;
  const Heap heap{options("--heap=4m")};
  const std::scoped_lock held{lock};
  drop_mortals(100, [&] { const std::scoped_lock also_held{lock}; });
  EXPECT_NO_THROW(drop_mortals(10'000, [bulk = std::array<char, 2000>{}] { keep_alive(&bulk); }));
}

TEST_P(LockingDestructors, HoldUpNoneOfTheirOwnKindIfOnlyOneBlocks) {
  Mutex lock;
  const auto action = [&lock](bool locks) {
    return [&lock, locks, bulk = std::array<char, 2000>{}] {
      if (locks) lock.lock(), lock.unlock();
      keep_alive(&bulk);
    };
  };
  const Heap heap{options("--heap=4m")};
  const std::scoped_lock held{lock};
  drop_mortals(1, action(true));
  EXPECT_NO_THROW(drop_mortals(10'000, action(false)));
}

TEST_P(LockingDestructors, KeepUpWithAProgramThatAllocatesUnderTheirMutex) {
  EXPECT_LT(always_allocate_under<Mutex>(scaled(50'000)), 25'000);
}
TEST_P(LockingDestructors, KeepUpWithAProgramThatAllocatesUnderTheirStandardMutex) {
  EXPECT_LT(always_allocate_under<std::mutex>(scaled(50'000)), 25'000);
}

}  // namespace
}  // namespace tenure::test
