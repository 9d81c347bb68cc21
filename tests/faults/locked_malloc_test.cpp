// Invariant no-malloc-in-pause: every pause ends, though a stopped thread holds malloc's lock.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <thread>
#include <vector>

#include "api/heap.hpp"
#include "faults/malloc_watch.hpp"
#include "support/collectors.hpp"
#include "support/folder.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Holds up a call of malloc until `is_over`. The limit only turns a deadlock into a failure.
class MallocLock {
 public:
  template <class Condition>
  void wait(Condition is_over) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds{20};
    while (!is_over() && !has_deadlocked_) {
      if (std::chrono::steady_clock::now() > limit) has_deadlocked_ = true;
      std::this_thread::sleep_for(std::chrono::microseconds{100});
    }
  }
  [[nodiscard]] bool has_deadlocked() const { return has_deadlocked_; }

 private:
  std::atomic<bool> has_deadlocked_{false};
};

struct Counted {
  explicit Counted(std::atomic<long>& count) : destroyed{count} {}
  Counted(const Counted&) = delete;
  ~Counted() { ++destroyed; }
  std::atomic<long>& destroyed;
};

class LockedMalloc : public EveryCollector {
 protected:
  void SetUp() override {
    if (!MallocWatch::is_possible) GTEST_SKIP() << "a sanitizer has replaced malloc";
  }

  /// A running thread holds up the pause in any case, so only the others find malloc locked.
  template <class Work>
  static void lock_in_pauses(Heap& heap, Work work) {
    const gc::World& world = heap.handle()->world();
    MallocLock lock;
    const auto wait_for_resume = [&] {
      if (gc::Mutator::running() == nullptr) lock.wait([&] { return !world.stop_is_requested(); });
    };
    {
      const MallocWatch watch{wait_for_resume};
      work();
    }
    EXPECT_FALSE(lock.has_deadlocked());
  }

  /// Leaves old pages sparse, with slots that point from one to another.
  static Root<Array<Ref<Node>>> make_sparse_pages(Heap& heap) {
    Root<Array<Ref<Node>>> nodes = make_array<Ref<Node>>(250'000);
    for (Ref<Node>& node : *nodes) node = make<Node>(nullptr, 1);
    heap.collect();
    for (std::size_t index = 0; index < nodes->size(); ++index) {
      if (index % 8 != 0) (*nodes)[index] = nullptr;
    }
    return nodes;
  }

  /// Each key is the value of the next, and only the last is held.
  static void hold_ephemeron_chain(Heap& heap) {
    const Root links{make_array<Ref<Ephemeron<Node>>>(2'000)};
    Root key{make<Node>(nullptr, 0)};
    for (Ref<Ephemeron<Node>>& link : *links) {
      Node* next_key = make<Node>(nullptr, 0);
      link = make_ephemeron<Node>(next_key, key.get());
      key = next_key;
    }
    heap.collect_young();
    heap.collect();
    EXPECT_NE((*links)[0]->key(), nullptr);
  }

  static void use_every_kind_of_root(Heap& heap) {
    std::vector<Root<Node>> roots(100'000);
    for (Root<Node>& root : roots) root = make<Node>(nullptr, 2);
    for (std::size_t index = 0; index < 1'000; ++index) tenure_pin(roots[index].get());
    tenure_value reported = tenure_from_object(make<Node>(nullptr, 3));
    const auto report = [](tenure_root_visitor* visitor, void* value) {
      tenure_visit_roots(visitor, static_cast<tenure_value*>(value), 1);
    };
    tenure_add_root_callback(heap.handle(), report, &reported);
    heap.collect_young();
    EXPECT_FALSE(heap.path_to(roots.back().get()).empty());
    tenure_remove_root_callback(heap.handle(), report, &reported);
    for (std::size_t index = 0; index < 1'000; ++index) tenure_unpin(roots[index].get());
    blocking([&] { roots.clear(); });  // The next pauses release these, and unmap their groups.
    heap.collect();
    heap.collect();
  }

  static void collect_in_every_way(std::string_view more) {
    std::atomic<long> destroyed{0};
    Heap heap{options("--heap=48m " + std::string{more})};
    lock_in_pauses(heap, [&] {
      const Root huge{make_array<Ref<Node>>(mib + kib)};
      use_every_kind_of_root(heap);
      hold_ephemeron_chain(heap);
      for (int count = 0; count < 5'000; ++count) make<Counted>(destroyed);
      const Root nodes = make_sparse_pages(heap);
      // The pause after each of these is a mixed one, under the collector that has them.
      for (int count = 0; count < 3; ++count) {
        const auto is_met = [] { return false; };
        blocking([&] {
          static_cast<void>(heap.handle()->collector().reclaim(gc::Rung::old, {"Test", is_met}));
        });
      }
      run_on_threads(heap, 3, [](std::size_t) { make_garbage(20 * mib); });
      EXPECT_FALSE(heap.census().empty());
      heap.verify();
      heap.trim();
      heap.run_finalizers();
    });
    EXPECT_GT(destroyed, 4'000);
    const auto statistics = heap.statistics();
    EXPECT_GT(statistics.young_collections, 0);
    EXPECT_GT(statistics.full_collections, 0);
    EXPECT_EQ(statistics.mixed_collections > 0, collector() == "regional");
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(LockedMalloc);

TEST_P(LockedMalloc, HoldsUpNoKindOfPause) { collect_in_every_way(""); }

TEST_P(LockedMalloc, HoldsUpNoPauseThatIsVerifiedLoggedAndRecorded) {
  const Folder folder;
  collect_in_every_way("--verify --log=all --log-file=" + folder.path("log").string() +
                       " --record=" + folder.path("jfr").string());
}

TEST_P(LockedMalloc, HoldsUpNoReportOfAFault) {
  Heap heap{options()};
  const Root node{make<Node>(nullptr, 0)};
  const std::uintptr_t plain = 0x1234'5678'9000;
  std::memcpy(static_cast<void*>(&node->next), &plain, sizeof plain);
  lock_in_pauses(heap, [&] { EXPECT_NE(tenure_verify(heap.handle()), TENURE_OK); });
  std::memset(static_cast<void*>(&node->next), 0, sizeof plain);
}

// Each call that this thread makes of malloc waits for a whole collection.
TEST_P(LockedMalloc, IsNotCalledUnderALockThatAPauseTakes) {
  ExactHeap heap{options("--memory=1g")};
  std::atomic<long> asked{0};
  std::atomic<long> done{0};
  const std::jthread collecting{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const long wanted = asked;
      if (wanted != done) heap.collect();
      done = wanted;
      std::this_thread::yield();
    }
  }};
  MallocLock lock;
  const auto wait_for_collection = [&, caller = std::this_thread::get_id()] {
    if (std::this_thread::get_id() != caller || gc::Mutator::running() != nullptr) return;
    const long wanted = ++asked;
    lock.wait([&] { return done >= wanted; });
  };
  {
    const MallocWatch watch{wait_for_collection};
    heap.handle()->admission().before_large_object();  // Reads the memory limit.
    const std::array<std::uintptr_t, 1> word{};
    const auto report_nothing = [](tenure_root_visitor*, void*) {};
    tenure_add_root_range(heap.handle(), word.data(), sizeof word);
    tenure_add_root_callback(heap.handle(), report_nothing, nullptr);
    tenure_remove_root_range(heap.handle(), word.data());
    heap.visit([] {});
  }
  EXPECT_GT(asked, 0);
  EXPECT_FALSE(lock.has_deadlocked());
}

long count_workers() {
  return std::ranges::count_if(
      std::filesystem::directory_iterator{"/proc/self/task"},
      [](const auto& task) { return read_file(task.path() / "comm") == "tenure-worker\n"; });
}

// None starts in a pause or just after it, so those that are there afterwards were ready for it.
TEST(WorkersOfAPause, AreReadyForALargeFirstCollectionAndSparedATinyOne) {
  for (const std::string collector : {"parallel", "regional"}) {
    for (const auto collect : {&Heap::collect, &Heap::collect_young}) {
      for (const long length : {100, 500'000}) {
        ASSERT_TRUE(eventually([] { return count_workers() == 0; }));
        Heap heap{"--cpus=4 --heap=256m --nursery=64m --collector=" + collector};
        const Root list{make_list(length)};
        (heap.*collect)();
        ASSERT_EQ(heap.statistics().collections, 1);
        EXPECT_EQ(count_workers(), length == 100 ? 0 : 3);
      }
    }
  }
}

}  // namespace
}  // namespace tenure::test
