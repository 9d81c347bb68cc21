// Young collections empty weak references, ephemerons and the weak tables' entries.
#include <utility>
#include <vector>

#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

class YoungWeak : public EveryCollector {
 protected:
  void TearDown() override {
    EXPECT_EQ(heap_.statistics().old_collections + heap_.statistics().full_collections, 0);
  }

  ExactHeap heap_{options("--heap=128m --verify --poison")};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(YoungWeak);

TEST_P(YoungWeak, ADeadTargetOfAnySizeIsEmptiedAndALiveOneFollowed) {
  std::vector<Root<Array<char>>> live;
  std::vector<Root<Weak<Array<char>>>> to_live, to_dead;
  for (int round = 0; round < 6; ++round) {  // Pages are marked in place at first, and then copied.
    heap_.visit([&] {
      for (const std::size_t bytes : {std::size_t{8}, 100 * kib, mib}) {
        to_live.emplace_back(make_weak(live.emplace_back(make_array<char>(bytes)).get()));
        make_garbage(256 * kib);
        to_dead.emplace_back(make_weak(make_array<char>(bytes)));
      }
    });
    heap_.collect_young();
    heap_.visit([&] {
      for (std::size_t at = 0; at < live.size(); ++at) {
        EXPECT_EQ(to_live[at]->get(), live[at].get());
        EXPECT_EQ(to_dead[at]->get(), nullptr);
      }
    });
  }
}

TEST_P(YoungWeak, AChainOfEphemeronsLivesAndDiesWithItsHeadInLinearWork) {
  constexpr std::size_t length = 2000;
  for (const bool keeps_head : {true, false, true, false}) {
    Root<Array<Ref<Ephemeron<Node>>>> table;
    Root<Node> head;
    heap_.visit([&] {
      table = make_array<Ref<Ephemeron<Node>>>(length);
      Node* key = make<Node>();
      if (keeps_head) head = key;
      for (std::size_t link = 0; link < length; ++link) {
        make_garbage(kib);
        Node* next = make<Node>(key, link);  // A value that points back at its key.
        (*table)[link * 7 % length] = make_ephemeron(std::exchange(key, next), next);
      }
    });
    const std::uint64_t before = heap_.statistics().ephemeron_steps;
    heap_.collect_young();
    EXPECT_LE(heap_.statistics().ephemeron_steps - before, 4 * length);
    heap_.visit([&] {
      for (std::size_t link = 0; link < length; ++link) {
        const Node* value = (*table)[link * 7 % length]->value().as<Node>();
        ASSERT_EQ(value != nullptr ? value->value : -1, keeps_head ? static_cast<long>(link) : -1);
      }
    });
  }
}

TEST_P(YoungWeak, IsEmptyBeforeTheFinalizerOfItsTargetIsDue) {
  Root<Node> revived;
  const Root weak = heap_.visit([&] {
    Node* node = make_lone_node(42);
    add_finalizer(node, [&](Node* dead) { revived = dead; });
    return Root{make_weak(node)};
  });
  heap_.collect_young();
  EXPECT_EQ(heap_.run_finalizers(), 1);
  heap_.collect_young();
  heap_.visit([&] {
    EXPECT_EQ(weak->get(), nullptr);
    EXPECT_EQ(revived->value, 42);
  });
}

TEST_P(YoungWeak, TablesLoseTheirYoungEntriesAtNoCostForTheOldOnes) {
  constexpr std::size_t old_count = scaled(20'000, 4);
  constexpr std::size_t young_count = 100;
  Root<WeakMap<Node>> table;
  Root<Node> keys;
  heap_.visit([&] {
    table = make<WeakMap<Node>>();
    for (Node* key = keys = make_list(old_count); key != nullptr; key = key->next)
      table->set(key, key);
  });
  for (int age = 0; age < 16; ++age) heap_.collect_young();
  const auto steps_of_a_collection = [&] {
    const std::uint64_t before = heap_.statistics().ephemeron_steps;
    heap_.collect_young();
    return heap_.statistics().ephemeron_steps - before;
  };
  // Sliding within a page does not age it, so under --relocate-in-place some entries are still
  // young.
  const std::uint64_t steps_before = steps_of_a_collection();
  EXPECT_TRUE(steps_before == 0 || std::string_view{GetParam().name}.ends_with("in_place"));
  heap_.visit([&] {
    for (std::size_t count = 0; count < young_count; ++count)
      table->set(make<Node>(), make<Node>());
  });
  EXPECT_LE(steps_of_a_collection(), steps_before + 4 * young_count);
  EXPECT_EQ(heap_.visit([&] { return table->size(); }), old_count);
}

}  // namespace
}  // namespace tenure::test
