// Invariant whole-in-child: a plain fork() leaves every heap usable in the child.
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include <tenure/tenure.h>

#include "base/list.hpp"
#include "runtime/runtimes.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Whether `check` holds in the child of a plain fork.
template <class Check>
[[nodiscard]] bool holds_in_child(Check check) {
  const pid_t child = ::fork();
  if (child == 0) {
    alarm(60);
    std::_Exit(check() ? 0 : 1);
  }
  int status = -1;
  blocking([&] { waitpid(child, &status, 0); });
  return status == 0;
}

/// A heap with a list in it, to which no thread is attached at first.
class ForkedHeap : public ExactHeap {
 public:
  using ExactHeap::ExactHeap;

  /// Allocates, and collects in every way.
  [[nodiscard]] bool works() {
    collect_young();
    visit([] { make_garbage(10 * mib); });
    collect();
    return tenure_verify(handle()) == TENURE_OK &&
           visit([&] { return is_intact_list(list_, length); });
  }

 private:
  static constexpr long length = 10'000;
  Root<Node> list_ = visit([] { return Root{make_list(length)}; });
};

/// Repeats `work` on a thread of its own while it lives.
class Repeating {
 public:
  template <class Work>
  explicit Repeating(Work work)
      : thread_{[work](const std::stop_token& stop) {
          while (!stop.stop_requested()) work();
        }} {}
  ~Repeating() {
    blocking([&] { thread_ = {}; });
  }

 private:
  std::jthread thread_;
};

class PlainFork : public EveryCollector {
 protected:
  void SetUp() override {
    if (under_tsan) GTEST_SKIP() << "TSan cannot start threads in the child of a threaded process";
    if (under_asan) GTEST_SKIP() << "the child can inherit a lock of ASan's malloc";
    if (under_emulator) GTEST_SKIP() << "qemu-user can deadlock in the child of a threaded process";
  }

  static std::string small_heap() { return options("--heap=8m"); }

  /// Keeps a heap and its locks busy, and leaves some processor time for the children.
  static void churn(Heap& heap) {
    const Attach guard{heap};
    const Root list{make_list(10'000)};
    tenure_pin(list.get());
    make_garbage(mib);
    EXPECT_TRUE(is_intact_list(list, 10'000));
    tenure_unpin(list.get());
    blocking([] { usleep(1'000); });
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(PlainFork);

TEST_P(PlainFork, KeepsWhatOnlyTheForkingThreadsStackHolds) {
  ForkedHeap heap{small_heap()};
  const Attach guard{heap};
  const Repeating other{[&] { churn(heap); }};
  for (int count = 0; count < scaled(20); ++count) {
    const Node* own = make_list(1'000);
    ASSERT_TRUE(holds_in_child([&] {
      return heap.statistics().attached_threads == 1 && heap.works() && is_intact_list(own, 1'000);
    }));
    ASSERT_TRUE(is_intact_list(own, 1'000));
  }
}

TEST_P(PlainFork, WorksFromAnUnattachedThreadAndInsideBlocking) {
  ForkedHeap heap{small_heap()};
  const Repeating other{[&] { churn(heap); }};
  const auto works = [&] { return heap.works(); };
  for (int count = 0; count < scaled(10); ++count) {
    std::jthread{[&] { EXPECT_TRUE(holds_in_child(works)); }}.join();
    const Attach guard{heap};
    EXPECT_TRUE(blocking([&] { return holds_in_child(works); }));
  }
}

TEST_P(PlainFork, WorksInTheCApi) {
  tenure_heap* heap = tenure_heap_create(small_heap().c_str());
  tenure_root root{};
  ASSERT_EQ(tenure_root_set(&root, tenure_from_object(make_list(100))), TENURE_OK);
  EXPECT_TRUE(holds_in_child([&] {
    const bool is_sound = tenure_collect(heap) == TENURE_OK && tenure_verify(heap) == TENURE_OK;
    tenure_root_release(&root);
    tenure_heap_destroy(heap);
    return is_sound;
  }));
  tenure_root_release(&root);
  tenure_heap_destroy(heap);
}

TEST_P(PlainFork, WorksFromAFinalizerOnAnyThread) {
  for (const bool on_own_thread : {false, true}) {
    std::atomic<int> good_children{0};
    ForkedHeap heap{small_heap()};
    if (on_own_thread) heap.start_finalizer_thread();
    heap.visit([&] {
      add_finalizer(make<Node>(nullptr, 7), [&](Node* node) {
        good_children += holds_in_child([&] { return heap.works() && node->value == 7; }) ? 1 : -1;
      });
    });
    heap.collect();
    if (!on_own_thread) heap.visit([&] { heap.run_finalizers(); });
    ASSERT_TRUE(eventually([&] { return good_children != 0; }));
    EXPECT_EQ(good_children, 1);
  }
}

TEST_P(PlainFork, TheChildStartsWithOneThreadAndStillRunsFinalizers) {
  ForkedHeap heap{small_heap()};
  heap.start_finalizer_thread();
  ASSERT_TRUE(heap.works());
  EXPECT_TRUE(holds_in_child([&] {
    if (thread_count() != 1) return false;
    std::atomic<bool> has_run{false};
    heap.visit([&] { add_finalizer(make<Node>(nullptr, 0), [&](Node*) { has_run = true; }); });
    heap.collect();
    return eventually([&] { return has_run.load(); });
  }));
}

TEST_P(PlainFork, ThreadsForkAtOnceWhileSeveralHeapsAreBusyAndOthersComeAndGo) {
  ForkedHeap one{small_heap()};
  ForkedHeap other{small_heap()};
  const Repeating in_one{[&] { churn(one); }};
  const Repeating in_both{[&] { one.visit([&] { churn(other); }); }};
  const Repeating collecting{[&] {
    other.collect();
    usleep(2'000);
  }};
  const Repeating creating{[&] {
    Heap brief{small_heap()};
    churn(brief);
  }};
  run_on_threads(one, 2, [&](std::size_t) {
    for (int count = 0; count < scaled(20); ++count) {
      ASSERT_TRUE(holds_in_child([&] {
        const Heap fresh{small_heap()};
        return one.works() && other.works() && is_intact_list(make_list(10), 10);
      }));
    }
  });
  EXPECT_TRUE(one.works());
  EXPECT_TRUE(other.works());
}

struct Agenda {
  static inline std::atomic<int> destroyed = 0;
  std::vector<Ref<Node>> jobs;
  ~Agenda() { ++destroyed; }
};

TEST_P(PlainFork, TheChildDestroysNothingThatAnotherThreadWasUsing) {
  Heap heap{small_heap()};
  std::atomic<bool> has_begun = false;
  const std::jthread user{[&](const std::stop_token& stop) {
    auto* agenda = make<Agenda>();
    for (has_begun = true; !stop.stop_requested(); agenda->jobs.clear()) agenda->jobs.resize(100);
    keep_alive(agenda);
  }};
  ASSERT_TRUE(eventually([&] { return has_begun.load(); }));
  EXPECT_TRUE(holds_in_child([&, before = Agenda::destroyed.load()] {
    heap.collect();
    return Agenda::destroyed == before;
  }));
}

TEST_P(PlainFork, ALoopOverAContainerKeepsItsOwnerAcrossOne) {
  Heap heap{small_heap()};
  std::span<Ref<Node>> jobs;
  run_on_threads(heap, 1,
                 [&](std::size_t) { jobs = make<Agenda>(std::vector<Ref<Node>>(50))->jobs; });
  const int before = Agenda::destroyed;
  const Repeating collecting{[&] { heap.collect(); }};
  for (const Ref<Node>& job : jobs) {
    ASSERT_TRUE(holds_in_child([&] { return !job; }));
    ASSERT_EQ(Agenda::destroyed, before);
  }
}

TEST_P(PlainFork, FindsNoLockOfTheProcessHeld) {
  ForkedHeap heap{small_heap()};
  const Repeating allocating{[] { keep_alive(List<char>(8 * mib).data()); }};
  const Repeating adding_roots{[&] {
    static const long word = 0;
    tenure_add_root_range(heap.handle(), &word, sizeof word);
    static_cast<void>(heap.statistics());
    tenure_remove_root_range(heap.handle(), &word);
  }};
  for (int count = 0; count < scaled(50); ++count) {
    ASSERT_TRUE(holds_in_child([&] {
      heap.collect_young();
      return heap.statistics().collections != 0;
    }));
  }
}

TEST_P(PlainFork, WorksInAChildAndAfterEveryHeapIsGone) {
  const auto new_heap_works = [] { return ForkedHeap{small_heap()}.works(); };
  {
    ForkedHeap heap{small_heap()};
    EXPECT_TRUE(holds_in_child(
        [&] { return heap.works() && holds_in_child([&] { return heap.works(); }); }));
  }
  EXPECT_TRUE(holds_in_child(new_heap_works));
}

// If the world stopped first, the other thread would never let go of the lock.
TEST_P(PlainFork, AnotherLibraryTakesItsLockBeforeTheWorldStops) {
  static Mutex library_lock;
  const auto unlock = [] { library_lock.unlock(); };
  static const int error = pthread_atfork([] { library_lock.lock(); }, unlock, unlock);
  ASSERT_EQ(error, 0);
  ForkedHeap heap{small_heap()};
  const Repeating other{[&] {
    heap.visit([] {
      const std::scoped_lock lock{library_lock};
      make_garbage(mib);
    });
    usleep(100);
  }};
  for (int count = 0; count < scaled(20); ++count) {
    ASSERT_TRUE(holds_in_child([&] { return heap.works(); }));
  }
}

TEST_P(PlainFork, CostsOnePauseAndNoCollectionAndKeepsErrno) {
  const Heap heap{options("--heap=64m")};
  for (int count = 0; count < 100; ++count) {
    keep_alive(make_list(10));
    errno = EDOM;
    ASSERT_TRUE(holds_in_child([] { return errno == EDOM; }));
  }
  EXPECT_EQ(heap.statistics().pause_count, 100);
  EXPECT_EQ(heap.statistics().collections, 0);
}

TEST_P(PlainFork, SpawningStopsNoThread) {
  const Heap heap{options()};
  EXPECT_EQ(WEXITSTATUS(std::system("exit 3")), 3);
  std::string name = "true";
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t child = 0;
  ASSERT_EQ(posix_spawnp(&child, name.c_str(), nullptr, nullptr, arguments.data(), environ), 0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(heap.statistics().pause_count, 0);
}

TEST(LiveHeaps, TheOnlyOneIsFoundFromItsCreationUntilItsLastFinalizer) {
  static const auto finds_one = [] {
    return blocking([] { return gc::with_only_runtime([](gc::Runtime&) {}); });
  };
  bool was_found_at_the_end = false;
  EXPECT_FALSE(finds_one());
  {
    const Heap heap{"--heap=4m"};
    EXPECT_TRUE(finds_one());
    {
      const Heap second{"--heap=4m"};
      EXPECT_FALSE(finds_one());
    }
    add_finalizer(make<Node>(nullptr, 0), [&](Node*) { was_found_at_the_end = finds_one(); });
  }
  EXPECT_TRUE(was_found_at_the_end);
  EXPECT_FALSE(finds_one());
}

}  // namespace
}  // namespace tenure::test
