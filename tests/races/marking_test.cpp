// What a program can do to hide an object from a marker that runs beside it.
#include <functional>

#include "races/stepped_heap.hpp"

namespace tenure::test {
namespace {

struct Box {
  Slot content;
  static constexpr auto references = fields(&Box::content);
};

class Marking : public testing::TestWithParam<const char*> {
 protected:
  // An object made during the marking counts as live, so the marker never looks into it.
  void hide(Node* node) { hideout_ = make<Node>(node); }

  void expect_hidden_node_to_survive() {
    heap_.finish_and_verify();
    heap_.visit([&] { EXPECT_EQ(hideout_->next->value, 42); });
  }

  void move_behind_the_marker(const std::function<void(Slot&)>& overwrite) {
    const Root box = heap_.make_old([] { return make<Box>(Value{make<Node>(nullptr, 42)}); });
    heap_.begin_marking();
    heap_.visit([&] {
      hide(box->content.get().as<Node>());
      overwrite(box->content);
    });
    expect_hidden_node_to_survive();
  }

  Root<Weak<Node>> make_weakly_held() {
    Root<Node> target;
    Root weak = heap_.make_old([&] { return make_weak<Node>(target = make<Node>(nullptr, 42)); });
    heap_.visit([&] { target = nullptr; });
    return weak;
  }

  SteppedHeap heap_{GetParam()};
  Root<Node> hideout_;
};
INSTANTIATE_TEST_SUITE_P(, Marking, testing::Values("regional", "concurrent"),
                         [](const auto& collector) { return collector.param; });

TEST_P(Marking, KeepsAnObjectWhoseSlotIsCleared) {
  move_behind_the_marker([](Slot& slot) { slot = nullptr; });
}

TEST_P(Marking, KeepsAnObjectWhoseSlotGetsAnImmediate) {
  move_behind_the_marker([](Slot& slot) { slot = Value::immediate(1); });
}

TEST_P(Marking, KeepsAnObjectWhoseSlotIsSwapped) {
  move_behind_the_marker([](Slot& slot) {
    Value expected = slot;
    EXPECT_TRUE(slot.compare_exchange(expected, nullptr));
  });
}

TEST_P(Marking, KeepsAnObjectWhoseSlotIsFilled) {
  move_behind_the_marker([](Slot& slot) { fill_slots(&slot, 1, nullptr); });
}

// Under --poison every store calls the library, so this one does without.
TEST_P(Marking, KeepsObjectsWhoseSlotsAreLoggedInline) {
  constexpr std::size_t count = 1000;  // Fills a few logs, and part of another.
  SteppedHeap heap{GetParam(), "--poison=off"};
  const Root slots = heap.make_old([] {
    auto* all = make_array<Ref<Node>>(count);
    for (std::size_t at = 0; at < count; ++at) (*all)[at] = make<Node>(nullptr, at);
    return all;
  });
  heap.begin_marking();
  heap.visit([&] {
    for (Ref<Node>& slot : *slots) slot = make<Node>(slot.get());
  });
  heap.finish_and_verify();
  heap.visit([&] {
    for (std::size_t at = 0; at < count; ++at) ASSERT_EQ((*slots)[at]->next->value, at);
  });
}

TEST_P(Marking, KeepsAnObjectThatWasStoredJustBeforeItBegan) {
  const Root holder = heap_.make_old([] { return make<Node>(); });
  Root node = heap_.make_old([] { return make<Node>(nullptr, 42); });
  heap_.visit([&] {
    holder->next = node;
    node = nullptr;
  });
  heap_.begin_marking();
  heap_.visit([&] {
    hide(holder->next);
    holder->next = nullptr;
  });
  expect_hidden_node_to_survive();
}

TEST_P(Marking, KeepsAnObjectTakenFromARoot) {
  Root node = heap_.make_old([] { return make<Node>(nullptr, 42); });
  heap_.begin_marking();
  heap_.visit([&] {
    hide(node);
    node = Root<Node>{};
  });
  expect_hidden_node_to_survive();
}

TEST_P(Marking, KeepsAnObjectWhoseRootIsOverwritten) {
  Root node = heap_.make_old([] { return make<Node>(nullptr, 42); });
  heap_.begin_marking();
  heap_.visit([&] {
    hide(node);
    node = make<Node>();
  });
  expect_hidden_node_to_survive();
}

TEST_P(Marking, KeepsAnOldObjectTakenFromAYoungOne) {
  Root node = heap_.make_old([] { return make<Node>(nullptr, 42); });
  heap_.visit([&] { node = make<Node>(node); });
  heap_.begin_marking();
  heap_.visit([&] {
    hide(node->next);
    node->next = nullptr;
  });
  expect_hidden_node_to_survive();
}

TEST_P(Marking, KeepsTheOnlyChildOfALargeArrayThatIsDropped) {
  Root array = heap_.make_old([] {
    auto* large = make_array<Ref<Node>>(100'000);
    (*large)[99'999] = make<Node>(nullptr, 42);
    return large;
  });
  heap_.begin_marking();
  heap_.visit([&] {
    hide((*array)[99'999]);
    array = nullptr;
  });
  heap_.collect_young();
  expect_hidden_node_to_survive();
}

TEST_P(Marking, KeepsAnObjectReadFromAWeakReference) {
  const Root weak = make_weakly_held();
  heap_.begin_marking();
  heap_.step();
  heap_.visit([&] { hide(weak->get()); });
  expect_hidden_node_to_survive();
  heap_.visit([&] { EXPECT_EQ(weak->get(), hideout_->next); });
}

TEST(MinorMarking, KeepsAYoungObjectReadFromAWeakReferenceOrGivesNone) {
  for (int stage = 0; stage <= stage_count; ++stage) {
    SteppedHeap heap{"concurrent"};
    const Root weak = heap.visit([] { return Root{make_weak(make_lone_node(42))}; });
    heap.begin_marking(SteppedHeap::Kind::minor);
    heap.step(stage);
    const Root hideout = heap.visit([&] { return Root{make<Node>(weak->get())}; });
    heap.finish_and_verify();
    heap.visit([&] {
      const Node* read = hideout->next;
      EXPECT_EQ(weak->get(), read);
      EXPECT_EQ(read != nullptr ? read->value : 0, stage < 2 ? 42 : 0) << "at stage " << stage;
    });
  }
}

// A heap that may grow promotes all that it can before its first marking, but not what is pinned.
TEST_P(Marking, KeepsAnOldObjectThatOnlyAYoungOneReaches) {
  for (const char* sizing : {"", "--min-heap=16m"}) {
    SteppedHeap heap{GetParam(), sizing};
    Root old = heap.make_old([] { return make<Node>(nullptr, 42); });
    heap.visit([&] {
      Node* young = make_lone_node(1);
      young->next = std::exchange(old, nullptr).get();
      pin(young);
      old = young;
    });
    heap.collect_young();
    heap.begin_marking();
    heap.finish_and_verify();
    heap.visit([&] { EXPECT_EQ(old->next->value, 42); });
  }
}

TEST_P(Marking, EmptiesAWeakReferenceThatAStackHolds) {
  const Root root = make_weakly_held();
  heap_.visit([&] {
    const Weak<Node>* weak = root;
    heap_.collect_young();
    heap_.begin_marking();
    heap_.finish_collection();
    EXPECT_EQ(weak->get(), nullptr);
  });
}

TEST_P(Marking, OnceEndedGivesNoDeadObjectThroughAWeakReference) {
  const Root weak = make_weakly_held();
  heap_.begin_marking();
  heap_.step(2);
  do {
    heap_.visit([&] { EXPECT_EQ(weak->get(), nullptr); });
  } while (heap_.step());
}

TEST_P(Marking, AskingWhetherAnEphemeronIsEmptyDoesNotKeepItsKey) {
  Root<Node> key;
  const Root ephemeron =
      heap_.make_old([&] { return make_ephemeron<Node>(key = make<Node>(), {}); });
  heap_.visit([&] { key = nullptr; });
  heap_.begin_marking();
  heap_.visit([&] { EXPECT_FALSE(ephemeron->empty()); });
  heap_.finish_collection();
  heap_.visit([&] { EXPECT_TRUE(ephemeron->empty()); });
}

TEST_P(Marking, KeepsTheValueOfAnEphemeronWhoseKeyIsReadLate) {
  Root<Node> key;
  const Root ephemeron = heap_.make_old(
      [&] { return make_ephemeron<Node>(key = make<Node>(nullptr, 42), make<Node>(nullptr, 7)); });
  heap_.visit([&] { key = nullptr; });
  heap_.begin_marking();
  heap_.step();
  heap_.visit([&] { hide(ephemeron->key()); });
  expect_hidden_node_to_survive();
  heap_.visit([&] { EXPECT_EQ(ephemeron->value().as<Node>()->value, 7); });
}

TEST_P(Marking, KeepsWhatAFinalizerRevivesMeanwhile) {
  heap_.run_finalizers();  // From here on, they wait to be asked for.
  Root node = heap_.make_old([] { return make<Node>(make<Node>(nullptr, 42)); });
  heap_.visit([&] {
    add_finalizer(node.get(), [&](Node* dead) { hide(dead->next); });
    node = nullptr;
  });
  heap_.collect();
  heap_.begin_marking();
  EXPECT_EQ(heap_.run_finalizers(), 1);
  expect_hidden_node_to_survive();
}

TEST_P(Marking, RemembersAStoreMadeAtAnyStage) {
  const Root holder = heap_.make_old([] { return make<Node>(); });
  for (const auto kind : {SteppedHeap::Kind::minor, SteppedHeap::Kind::major}) {
    for (int stage = 0; stage <= stage_count; ++stage) {
      heap_.begin_marking(kind);
      heap_.step(stage);
      heap_.visit([&] { holder->next = make<Node>(nullptr, stage); });
      heap_.finish_and_verify();
      heap_.visit([&] { EXPECT_EQ(holder->next->value, stage); });
    }
  }
}

TEST_P(Marking, ForgetsTheRememberedSlotsOfDeadObjects) {
  Root list = heap_.make_old([] { return make_list(50'000); });
  heap_.visit([&] {
    Node* doomed = list->next;
    list->next = doomed->next;
    doomed->next = make<Node>();
  });
  heap_.begin_marking();
  heap_.finish_collection();
  const std::uint64_t before = heap_.statistics().remembered_slots;
  heap_.finish_and_verify();
  EXPECT_EQ(heap_.statistics().remembered_slots, before);
}

TEST_P(Marking, KeepsWhatIsPromotedMeanwhile) {
  const Root holder = heap_.make_old([] { return make<Node>(make_lone_node(1)); });
  heap_.begin_marking();
  heap_.visit([&] { holder->next = make_lone_node(42); });
  for (int age = 0; age < 20; ++age) heap_.collect_young();
  heap_.finish_and_verify();
  heap_.visit([&] { EXPECT_EQ(holder->next->value, 42); });
}

// Its last member is made, with no barrier, after the object has grown old.
struct SlowToBuild {
  explicit SlowToBuild(const std::function<Node*()>& make_late) : late{make_late()} {}
  Ref<Node> late;
  static constexpr auto references = fields(&SlowToBuild::late);
  static constexpr bool movable = false;
};

TEST_P(Marking, RemembersAConstructorsStoreAtAnyStage) {
  for (int stage = 0; stage <= stage_count; ++stage) {
    const Root built = heap_.visit([&] {
      return Root{make<SlowToBuild>([&] {
        for (int age = 0; age < 20; ++age) heap_.collect_young();
        heap_.begin_marking();
        heap_.step(stage);
        return make<Node>(nullptr, stage);
      })};
    });
    heap_.finish_and_verify();
    heap_.visit([&] {
      EXPECT_FALSE(heap_.is_young(built));
      EXPECT_EQ(built->late->value, stage);
    });
  }
}

}  // namespace
}  // namespace tenure::test
