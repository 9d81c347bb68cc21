// What a program can do while `concurrent` marks the old generation between its minor cycles.
#include <vector>

#include "races/stepped_heap.hpp"

namespace tenure::test {
namespace {

class HeadStarts : public testing::Test {
 protected:
  using CycleKind = gc::CycleKind;

  void run(CycleKind kind) {
    heap_.request(kind);
    while (heap_.step()) continue;
  }
  /// Marks all that the cycles so far have led to.
  void get_ahead() { EXPECT_FALSE(heap_.step()); }
  void open_and_get_ahead() {
    heap_.finish_collection();
    run(CycleKind::opening);
    get_ahead();
  }

  /// An old node that the head start does not come to, since only a weak reference leads to it.
  Root<Weak<Node>> make_unseen(long value) {
    Root<Node> target;
    Root weak =
        heap_.make_old([&] { return make_weak<Node>(target = make<Node>(nullptr, value)); });
    heap_.visit([&] { target = nullptr; });
    return weak;
  }

  SteppedHeap heap_{"concurrent", "--verify"};
};

TEST_F(HeadStarts, LetMinorCyclesFreeMemoryAndLeaveTheClosingOneLittleToMark) {
  const Root list = heap_.make_old([] { return make_list(20'000); });
  Root garbage = heap_.make_old([] { return make_array<char>(4 * mib); });
  heap_.visit([&] { garbage = nullptr; });
  run(CycleKind::opening);
  int steps = 0;
  for (; heap_.step_briefly(); ++steps) {
    if (steps > 3) continue;
    heap_.visit([] { make_garbage(2 * mib); });
    run(CycleKind::minor);
    EXPECT_LT(heap_.statistics().used_bytes, 6 * mib);
  }
  EXPECT_GT(steps, 3);
  EXPECT_EQ(heap_.statistics().full_collections, 0);
  EXPECT_TRUE(heap_.visit([&] { return heap_.is_marked(list); }));
  run(CycleKind::closing);
  EXPECT_EQ(heap_.statistics().full_collections, 1);
  EXPECT_LT(heap_.statistics().used_bytes, 2 * mib);
  heap_.visit([&] { EXPECT_TRUE(is_intact_list(list, 20'000)); });
}

TEST_F(HeadStarts, KeepWhatIsStoredInAnObjectThatTheyHaveScanned) {
  for (const int minor_cycles : {0, 1, 3}) {
    const Root holder = heap_.make_old([] { return make<Node>(); });
    const Root weak = make_unseen(42);
    open_and_get_ahead();
    heap_.visit([&] {
      EXPECT_TRUE(heap_.is_marked(holder) && !heap_.is_marked(weak->get()));
      holder->next = weak->get();
    });
    for (int count = 0; count < minor_cycles; ++count) run(CycleKind::minor);
    heap_.finish_and_verify();
    heap_.visit([&] { EXPECT_EQ(weak->get()->value, 42); });
  }
}

TEST_F(HeadStarts, KeepWhatIsPromotedMeanwhileAndAllThatItLeadsTo) {
  const Root holder = heap_.make_old([] { return make<Node>(); });
  const Root weak = make_unseen(42);
  open_and_get_ahead();
  heap_.visit([&] { holder->next = make_list(20'000); });  // It needs pages of its own.
  while (heap_.visit([&] { return heap_.is_young(holder->next); })) run(CycleKind::minor);
  heap_.visit([&] { holder->next->next = weak->get(); });
  run(CycleKind::minor);
  heap_.finish_and_verify();
  heap_.visit([&] { EXPECT_EQ(holder->next->next->value, 42); });
}

TEST_F(HeadStarts, LeaveItToTheClosingCycleToEmptyWeakReferences) {
  const Root old_weak = make_unseen(42);
  open_and_get_ahead();
  const Root young_weak = heap_.visit([&] { return Root{make_weak<Node>(old_weak->get())}; });
  heap_.request(CycleKind::minor);
  heap_.step(3);  // Mark End has closed the weak gate.
  heap_.visit([&] { EXPECT_EQ(young_weak->get()->value, 42); });
  while (heap_.step()) continue;
  heap_.visit([&] { EXPECT_EQ(young_weak->get()->value, 42); });
  run(CycleKind::closing);
  heap_.visit([&] { EXPECT_TRUE(old_weak->get() == nullptr && young_weak->get() == nullptr); });
}

TEST_F(HeadStarts, KeepTheValueOfAnEphemeronWhoseKeyTheyComeToLate) {
  const Root weak = make_unseen(1);
  Root key = heap_.visit([&] { return Root{weak->get()}; });
  const Root ephemeron =
      heap_.make_old([&] { return make_ephemeron<Node>(key, make<Node>(nullptr, 42)); });
  heap_.visit([&] { key = nullptr; });
  open_and_get_ahead();
  heap_.visit([&] { key = weak->get(); });
  heap_.finish_and_verify();
  heap_.visit([&] { EXPECT_EQ(ephemeron->value().template as<Node>()->value, 42); });
}

TEST_F(HeadStarts, KeepWhatTheContainersOfAScannedObjectHold) {
  struct Parent {
    std::vector<Ref<Node>> children;
  };
  const Root parent = heap_.make_old([] { return make<Parent>(); });
  const Root weak = make_unseen(42);
  open_and_get_ahead();
  heap_.visit([&] { parent->children = {weak->get(), make_lone_node(43)}; });
  run(CycleKind::minor);
  heap_.finish_and_verify();
  heap_.visit([&] {
    EXPECT_EQ(parent->children[0], weak->get());
    EXPECT_EQ(parent->children[1]->value, 43);
  });
}

TEST_F(HeadStarts, DoNotKeepWhatDiedSinceFromARequestedCollection) {
  Root<Node> target;
  const Root weak = heap_.make_old([&] { return make_weak<Node>(target = make<Node>()); });
  open_and_get_ahead();
  heap_.visit([&] { target = nullptr; });
  heap_.collect();
  heap_.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
}

}  // namespace
}  // namespace tenure::test
