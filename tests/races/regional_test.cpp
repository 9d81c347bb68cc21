// Mixed pauses, and what can go wrong in them.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "races/stepped_heap.hpp"

namespace tenure::test {
namespace {

using Nodes = Array<Ref<Node>>;

/// Old pages on which one node in eight is alive. Each holds its own index.
class SparseOldPages {
 public:
  static constexpr std::size_t count = 200'000;

  explicit SparseOldPages(SteppedHeap& heap) : heap_{heap} {
    nodes = heap.make_old([] {
      Nodes* all = make_array<Ref<Node>>(count);
      for (std::size_t at = 0; at < count; ++at) (*all)[at] = make<Node>(nullptr, at);
      return all;
    });
    heap.visit([&] {
      for (std::size_t at = 0; at < count; ++at) {
        if (at % 8 != 0) (*nodes)[at] = nullptr;
      }
    });
  }

  void evacuate_and_check() {
    heap_.finish_collection();
    const std::uint64_t before = heap_.statistics().mixed_collections;
    for (int pause = 0; pause < 8; ++pause) heap_.collect_young();
    EXPECT_GT(heap_.statistics().mixed_collections, before);
    EXPECT_EQ(heap_.statistics().full_collections, 0);
    heap_.verify();
    heap_.visit([&] {
      for (std::size_t at = 0; at < count; at += 8) ASSERT_EQ((*nodes)[at]->value, at);
    });
  }

  Root<Nodes> nodes;

 private:
  SteppedHeap& heap_;
};

TEST(MixedPauses, FreeSparseOldPages) {
  SteppedHeap heap{"regional"};
  SparseOldPages pages{heap};
  const std::uint64_t before = heap.statistics().used_bytes;
  heap.begin_marking();
  pages.evacuate_and_check();
  EXPECT_LT(heap.statistics().used_bytes, before - 3 * mib);
}

TEST(MixedPauses, DoNotWalkTheRestOfTheOldGeneration) {
  SteppedHeap heap{"regional", "--heap=48m"};
  const Root bystanders = heap.make_old([] { return make_list(500'000); });
  SparseOldPages pages{heap};
  heap.begin_marking();
  heap.finish_collection();
  const std::uint64_t before = heap.statistics().remembered_slots;
  pages.evacuate_and_check();
  EXPECT_LT(heap.statistics().remembered_slots - before, SparseOldPages::count / 4);
}

TEST(MixedPauses, FollowReferencesMadeAndPromotedAtAnyStage) {
  for (int stage = 0; stage <= stage_count; ++stage) {
    SteppedHeap heap{"regional"};
    const Root stored_to = heap.make_old([] { return make_array<Ref<Node>>(50'000); });
    SparseOldPages pages{heap};
    heap.begin_marking();
    heap.step(stage);
    const Root promoted = heap.visit([&] {
      (*stored_to)[0] = (*pages.nodes)[80'000];
      return Root{make<Node>((*pages.nodes)[160'000])};
    });
    for (int age = 0; age < 4 && stage < stage_count; ++age) heap.collect_young();
    pages.evacuate_and_check();
    heap.visit([&] {
      EXPECT_EQ((*stored_to)[0], (*pages.nodes)[80'000]);
      EXPECT_EQ(promoted->next, (*pages.nodes)[160'000]);
    });
  }
}

TEST(MixedPauses, FollowRootsThatYoungPausesHadStoppedReading) {
  SteppedHeap heap{"regional"};
  SparseOldPages pages{heap};
  const Root settled = heap.visit([&] { return Root{(*pages.nodes)[80'000].get()}; });
  const Disguised before = heap.visit([&] { return disguise(settled); });
  heap.begin_marking();
  heap.collect_young();
  pages.evacuate_and_check();
  heap.visit([&] {
    EXPECT_NE(disguise(settled), before);
    EXPECT_EQ(settled, (*pages.nodes)[80'000].get());
  });
}

TEST(YoungPauses, ReadOnlyTheRootsThatWereSetOrLeadToYoungObjects) {
  SteppedHeap heap{"regional"};
  const auto due_cells = [&] {
    std::size_t bytes = 0;
    const auto any = [](gc::Object) { return true; };
    for (const gc::Range run : heap.handle()->roots().cells().due_slots(any)) bytes += run.size();
    return bytes / sizeof(Slot);
  };
  const Root old = heap.make_old([] { return make<Node>(); });
  std::vector roots = heap.visit([&] { return std::vector(20'000, old); });
  EXPECT_GE(due_cells(), roots.size());
  heap.collect_young();
  EXPECT_EQ(due_cells(), 0);
  heap.visit([&] { roots[12'345] = make_lone_node(42); });
  heap.collect_young();
  EXPECT_LT(due_cells(), 1'000);
  for (int pause = 0; pause < 3; ++pause) heap.collect_young();
  heap.verify();
  heap.visit([&] { EXPECT_EQ(roots[12'345]->value, 42); });
}

TEST(YoungPauses, StopVisitingATableThatIsFilledWithAnObjectOnTheStack) {
  Heap heap{"--collector=regional --heap=32m"};
  Nodes& table = *make_array<Ref<Node>>(200'000);
  heap.collect();
  Node* sentinel = make_lone_node(42);
  fill_slots(table.data(), table.size(), sentinel);
  for (int pause = 0; pause < 3; ++pause) heap.collect_young();
  const std::uint64_t before = heap.statistics().remembered_slots;
  heap.collect_young();
  EXPECT_LT(heap.statistics().remembered_slots - before, 100);
  EXPECT_EQ(table[199'999], sentinel);
}

TEST(RegionalOldGeneration, JudgesWeakReferencesAndFinalizersInStepsBetweenYoungPauses) {
  constexpr std::size_t count = 2'000;
  static std::size_t intact = 0;
  SteppedHeap heap{"regional", "--verify"};
  Root<Nodes> strong;
  const Root weak = heap.make_old([&] {
    strong = make_array<Ref<Node>>(count);
    auto* all = make_array<Ref<Weak<Node>>>(count);
    const tenure_finalizer check = [](void* dead, void*) {
      intact += is_intact_list(static_cast<Node*>(dead), 2) ? 1U : 0U;
    };
    for (std::size_t at = 0; at < count; ++at) {
      (*all)[at] = make_weak<Node>((*strong)[at] = make_list(2));
      tenure_add_finalizer((*strong)[at], check, nullptr);
    }
    return all;
  });
  heap.run_finalizers();
  heap.visit([&] { fill_slots(strong->data(), count / 2, nullptr); });
  heap.begin_marking();
  heap.step(2);
  int steps = 0;
  for (; heap.statistics().pending_finalizers == 0; ++steps) {
    heap.visit([&] {
      for (std::size_t at = 0; at < count; at += 50) ASSERT_EQ((*weak)[at]->get(), (*strong)[at]);
    });
    heap.collect_young();
    ASSERT_TRUE(heap.step_briefly());
  }
  EXPECT_GT(steps, 10);
  heap.finish_and_verify();
  heap.run_finalizers();
  EXPECT_EQ(std::exchange(intact, 0), count / 2);
}

TEST(MixedPauses, ForgetTheSlotsOfThePagesThatTheyFree) {
  SteppedHeap heap{"regional"};
  SparseOldPages pages{heap};
  heap.begin_marking();
  heap.finish_collection();
  heap.visit([&] {
    for (std::size_t at = 0; at < SparseOldPages::count; at += 800) {
      (*pages.nodes)[at]->next = make<Node>(nullptr, at);
    }
  });
  pages.evacuate_and_check();
  heap.visit([&] { EXPECT_EQ((*pages.nodes)[800]->next->value, 800); });
}

TEST(MixedPauses, KeepAPinnedObjectThatNothingReaches) {
  SteppedHeap heap{"regional"};
  SparseOldPages pages{heap};
  Node* pinned = heap.visit([&] {
    Node* node = (*pages.nodes)[80'000];
    node->next = make<Node>(nullptr, 42);
    pin(node);
    (*pages.nodes)[80'000] = make<Node>(nullptr, 80'000);
    return node;
  });
  heap.begin_marking();
  pages.evacuate_and_check();
  heap.visit([&] { EXPECT_EQ(pinned->next->value, 42); });
}

TEST(MixedPauses, AndEveryOtherKindSurviveFailedCopies) {
  for (const std::string period : {"1", "2", "1000"}) {
    SteppedHeap heap{"regional", "--parallel-workers=2 --fail-copy-every=" + period};
    SparseOldPages pages{heap};
    const auto make_young_link = [&] {
      heap.visit([&] { (*pages.nodes)[0]->next = make<Node>(make_lone_node(42)); });
    };
    make_young_link();
    heap.begin_marking();
    do {
      heap.collect_young();
      heap.verify();
      heap.visit([&] { EXPECT_EQ((*pages.nodes)[0]->next->next->value, 42); });
      make_young_link();
    } while (heap.step());
    pages.evacuate_and_check();
  }
}

TEST(MixedPauses, FollowEachOtherWhileRoomForCopiesIsShort) {
  SteppedHeap heap{"regional", "--pause-goal=10s --nursery=1m"};
  constexpr std::size_t count = 840'000;
  const Root nodes = heap.make_old([] {
    Nodes* all = make_array<Ref<Node>>(count);
    for (Ref<Node>& node : *all) node = make<Node>();
    return all;
  });
  heap.visit([&] {
    for (std::size_t at = 0; at < count; at += 2) (*nodes)[at] = nullptr;
  });
  heap.begin_marking();
  heap.finish_collection();
  const Statistics before = heap.statistics();
  heap.visit([&] {
    while (heap.statistics().pause_count == before.pause_count) make_garbage(kib);
  });
  EXPECT_GT(heap.statistics().mixed_collections, before.mixed_collections + 1);
  EXPECT_LT(heap.statistics().used_bytes, before.used_bytes - 8 * mib);
}

class CandidateBudget : public testing::Test {
 protected:
  /// Points `slots[i]` slots into candidate i, by turns. Returns those that are still candidates.
  std::vector<std::size_t> survivors(std::array<std::size_t, 3> slots, std::size_t budget_bytes) {
    gc::PageHeap& heap = heap_.handle()->heap();
    const auto pages = heap.pages(gc::Generation::old);
    gc::CandidateSets sets{heap, std::span{pages}.first(slots.size()), budget_bytes};
    for (std::size_t at = 0; at < std::ranges::max(slots); ++at) {
      for (std::size_t index = slots.size(); index-- != 0;) {
        const auto target = gc::Object::starting_at(pages[index]->range.begin);
        if (at < slots[index]) sets.record(gc::Slot{heap.range().end + at * 8}, target);
      }
    }
    std::vector<std::size_t> indices;
    for (const auto* candidate : sets.remaining()) {
      indices.push_back(std::ranges::find(pages, candidate->page) - pages.begin());
      EXPECT_EQ(candidate->slots.size(), slots[indices.back()]);
    }
    return indices;
  }

  SteppedHeap heap_{"regional"};
  Root<Node> list_ = heap_.make_old([] { return make_list(100'000); });
};

TEST_F(CandidateBudget, GivesUpTheLastCandidatesFirst) {
  EXPECT_THAT(survivors({10'000, 10'000, 10'000}, 64 * kib), testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(survivors({20'000, 10'000, 10'000}, 40 * kib), testing::ElementsAre(0, 1));
  EXPECT_THAT(survivors({20'000, 10'000, 10'000}, kib), testing::IsEmpty());
}

TEST_F(CandidateBudget, GivesUpAPopularPageAlone) {
  EXPECT_THAT(survivors({1'000'000, 100, 100}, 512 * kib), testing::ElementsAre(1, 2));
}

TEST(RegionalOldGeneration, DeadLargeObjectsNeedNoFullCollection) {
  SteppedHeap heap{"regional"};
  Root data = heap.visit([] { return Root{make_array<char>(8 * mib)}; });
  for (int age = 0; age < 5; ++age) heap.collect_young();
  data = Root<Array<char>>{};
  heap.collect_young();
  EXPECT_LT(heap.statistics().used_bytes, mib);

  Root slots = heap.make_old([] { return make_array<Ref<Node>>(mib); });
  slots = Root<Nodes>{};
  heap.begin_marking();
  heap.finish_collection();
  EXPECT_LT(heap.statistics().used_bytes, mib);
  EXPECT_EQ(heap.statistics().full_collections, 0);
}

TEST(RegionalOldGeneration, WaitingForAMarkingCountsAsAStall) {
  SteppedHeap heap{"regional"};
  // On a stack of its own, where no stale word can keep the array afterwards.
  std::thread{[&] {
    Root hoard = heap.make_old([] { return make_array<Ref<Node>>(20 * mib / 8); });
    heap.visit([&] { hoard = nullptr; });
  }}.join();
  heap.visit([] { keep_alive(make_array<char>(20 * mib)); });
  EXPECT_GE(heap.statistics().stall_count, 1);
  EXPECT_EQ(heap.statistics().full_collections, 0);
}

TEST(RegionalOldGeneration, ThreeHeapsOfPromotionNeedNoFullCollection) {
  using Payload = std::array<char, 200>;
  constexpr std::size_t count = 100'000;
  Heap heap{"--collector=regional --heap=64m --nursery=2m"};
  auto& table = *make_array<Ref<Payload>>(count);
  for (std::size_t step = 0; heap.statistics().promoted_bytes < 3 * 64 * mib;) {
    // Each slot lasts a different time, which leaves old pages partly alive.
    for (const std::size_t end = step + count; step < end; ++step) {
      table[(step * 0x9e37'79b9'7f4a'7c15 ^ step * step) % count] = make<Payload>();
    }
  }
  heap.finish_collection();
  EXPECT_EQ(heap.statistics().full_collections, 0);
  EXPECT_GT(heap.statistics().old_collections, 2);
  EXPECT_GT(heap.statistics().mixed_collections, 2);
}

}  // namespace
}  // namespace tenure::test
