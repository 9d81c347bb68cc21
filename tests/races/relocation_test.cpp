// What a program can do while `concurrent` moves its objects.
#include <atomic>
#include <latch>

#include "races/stepped_heap.hpp"

namespace tenure::test {
namespace {

using Kind = SteppedHeap::Kind;

// Mark, Mark End and the choice of pages; then Relocate Start.
constexpr int stages_before_relocate_start = 3;
constexpr int stages_before_relocating = 4;

class Relocation : public testing::Test {
 protected:
  Disguised give_holder_a_lone_node() {
    return heap_.visit([&] { return disguise(holder_->next = make_lone_node(42)); });
  }

  SteppedHeap heap_{"concurrent"};
  Root<Node> holder_ = heap_.make_old([] { return make<Node>(); });
};

TEST_F(Relocation, MovesNothingInAPause) {
  const Disguised born_at = give_holder_a_lone_node();
  heap_.begin_marking();
  heap_.step(stages_before_relocating);
  EXPECT_EQ(reveal<Node>(born_at)->value, 42);
  const std::uint64_t pauses = heap_.statistics().pause_count;
  EXPECT_FALSE(heap_.step());
  EXPECT_EQ(heap_.statistics().pause_count, pauses + 3);
  EXPECT_EQ(heap_.handle()->heap().page_at(gc::address_of(reveal<Node>(born_at))), nullptr);
}

TEST_F(Relocation, ALoadThatGetsThereFirstMovesTheObjectOnce) {
  const Disguised born_at = give_holder_a_lone_node();
  heap_.begin_marking(Kind::minor);
  heap_.step(stages_before_relocating);
  const Disguised moved_to = heap_.visit([&] {
    holder_->next->value = 43;
    return disguise(holder_->next);
  });
  EXPECT_NE(moved_to, born_at);
  heap_.finish_collection();
  heap_.visit([&] {
    EXPECT_EQ(disguise(holder_->next), moved_to);
    EXPECT_EQ(holder_->next->value, 43);
  });
}

TEST_F(Relocation, LeavesAnObjectThatAnotherThreadPutOnASleepingOnesStack) {
  give_holder_a_lone_node();
  std::atomic<Node**> variable = nullptr;
  std::latch is_over{1};
  const std::jthread sleeper{[&] {
    const Attach guard{heap_};
    Node* node = nullptr;
    blocking([&] {
      variable = &node;
      variable.notify_one();
      is_over.wait();
    });
    EXPECT_EQ(node, holder_->next);
  }};
  variable.wait(nullptr);
  heap_.begin_marking(Kind::minor);
  heap_.step(stages_before_relocate_start);
  heap_.visit([&] { *variable = holder_->next; });
  heap_.finish_collection();
  is_over.count_down();
}

TEST_F(Relocation, LeavesAnObjectThatAStackTookUpAfterTheMarking) {
  give_holder_a_lone_node();
  heap_.begin_marking(Kind::minor);
  heap_.step(stages_before_relocate_start);
  heap_.visit([&] {
    const Node* node = holder_->next;
    heap_.finish_collection();
    EXPECT_EQ(node, holder_->next);
    EXPECT_EQ(node->value, 42);
  });
}

TEST_F(Relocation, LeavesAnObjectThatAPlainPointerTookUpAfterTheMarking) {
  struct Pointing {
    Node* node;
  };
  for (const bool is_new : {false, true}) {
    Root<Pointing> pointing = heap_.make_old([] { return make<Pointing>(); });
    give_holder_a_lone_node();
    heap_.begin_marking(Kind::minor);
    heap_.step(stages_before_relocate_start);
    heap_.visit([&] {
      if (is_new) pointing = make<Pointing>();
      pointing->node = holder_->next;
    });
    heap_.finish_collection();
    heap_.visit([&] { EXPECT_EQ(pointing->node, holder_->next); });
  }
}

TEST_F(Relocation, ASlotThatIsNeverReadFollowsEveryOrderOfCycles) {
  for (unsigned order = 0; order < 16; ++order) {
    give_holder_a_lone_node();
    for (unsigned cycle = 0; cycle < 4; ++cycle) {
      heap_.begin_marking((order >> cycle & 1) != 0 ? Kind::major : Kind::minor);
      heap_.finish_collection();
      heap_.visit([] { make_garbage(mib); });
    }
    heap_.visit([&] { EXPECT_EQ(holder_->next->value, 42); });
  }
}

TEST_F(Relocation, KeepsAStoreToAnObjectThatIsBeingPromoted) {
  for (int stage = 0; stage <= stage_count; ++stage) {
    give_holder_a_lone_node();
    for (int age = 0; heap_.visit([&] { return heap_.is_young(holder_->next); }); ++age) {
      heap_.begin_marking(Kind::minor);
      heap_.step(stage);
      heap_.visit([&] { holder_->next->next = make<Node>(nullptr, age); });
      heap_.finish_collection();
      heap_.verify();
      heap_.visit([&] { ASSERT_EQ(holder_->next->next->value, age); });
    }
  }
}

TEST_F(Relocation, AnAllocationThatOutrunsTheCyclesStallsAndSucceeds) {
  heap_.visit([] { make_garbage(100 * mib); });
  EXPECT_GE(heap_.statistics().stall_count, 2);
}

TEST_F(Relocation, AStallOutlastsACycleThatBeganTooEarlyToHelp) {
  Root hoard = heap_.make_old([] { return make_array<char>(20 * mib); });
  heap_.begin_marking();
  heap_.step();
  heap_.visit([&] { hoard = nullptr; });
  // A new thread's stack has no stale word that points at the hoard.
  run_on_threads(heap_, 1,
                 [](std::size_t) { EXPECT_EQ(make_array<char>(20 * mib)->size(), 20 * mib); });
  heap_.finish_collection();
  EXPECT_GE(heap_.statistics().full_collections, 2);
}

TEST(RelocationTables, ServeCycleAfterCycleWithEntriesOfEitherWidth) {
  for (const std::string size : {"32m", "9g"}) {
    SteppedHeap heap{"concurrent", "--heap=" + size};
    for (const long length : {2000, 20, 500}) {
      const Root list = heap.visit([&] {
        Node* head = nullptr;
        for (long value = 0; value < length; ++value) {
          head = make<Node>(head, value);
          make_garbage(kib);
        }
        return Root{head};
      });
      const std::uint64_t copied = heap.statistics().copied_bytes;
      heap.collect_young();
      EXPECT_GE(heap.statistics().copied_bytes - copied, length * node_bytes);
      heap.visit([&] { EXPECT_TRUE(is_intact_list(list, length)); });
    }
  }
}

}  // namespace
}  // namespace tenure::test
