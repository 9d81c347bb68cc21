#include <csetjmp>
#include <map>

#include "client.hpp"

namespace tenure::test {
namespace {

using Registration = decltype(&GC_register_finalizer);

/// Notes in which collection each object is finalized. An object's last word is its number.
class LibgcFinalizers : public testing::Test {
 protected:
  LibgcFinalizers() { rounds.clear(); }

  static void** make(Registration registration, std::size_t number) {
    void** object = new_words(3);
    object[2] = reinterpret_cast<void*>(++serial << 16 | number);
    first_serial = rounds.empty() && number == 0 ? serial : first_serial;
    registration(object, &note, nullptr, nullptr, nullptr);
    return object;
  }
  // Those that an earlier test has left behind do not count.
  static void note(void* object, void* /*data*/) {
    const auto tag = reinterpret_cast<std::size_t>(static_cast<void**>(object)[2]);
    if (tag >> 16 >= first_serial) rounds[tag & 0xffff] = GC_get_gc_no();
  }

  /// Drops pairs of which the first leads to the second, and returns how many went in each order.
  struct Orders {
    std::size_t first_earlier = 0;
    std::size_t together = 0;
    std::size_t second_earlier = 0;
  };
  static Orders drop_pairs(Registration first, Registration second, bool is_cycle = false) {
    GC_disable();
    make_copies([&](std::size_t index) {
      void** one = make(first, 2 * index);
      void** other = make(second, 2 * index + 1);
      one[0] = other;
      other[0] = is_cycle ? one : nullptr;
    });
    GC_enable();
    for (int round = 0; round < 3; ++round) GC_gcollect();
    Orders orders;
    for (std::size_t number = 0; number < 2 * Watch::copies; number += 2) {
      if (!rounds.contains(number + 1)) continue;
      if (!rounds.contains(number) || rounds[number] > rounds[number + 1]) {
        ++orders.second_earlier;
      } else {
        ++(rounds[number] == rounds[number + 1] ? orders.together : orders.first_earlier);
      }
    }
    EXPECT_EQ(orders.second_earlier, 0);
    return orders;
  }

  static constexpr std::size_t most = Watch::copies * 9 / 10;
  static inline std::map<std::size_t, GC_word> rounds;
  static inline std::size_t serial = 0;
  static inline std::size_t first_serial = 0;
};

TEST_F(LibgcFinalizers, OrderedOnesRunBeforeThoseThatTheyLeadTo) {
  const Orders orders = drop_pairs(&GC_register_finalizer, &GC_register_finalizer_no_order);
  EXPECT_GT(orders.first_earlier, most);
  EXPECT_EQ(orders.together, 0);
}

TEST_F(LibgcFinalizers, OrderedOnesInACycleNeverRun) {
  drop_pairs(&GC_register_finalizer, &GC_register_finalizer_ignore_self, true);
  EXPECT_THAT(rounds, testing::IsEmpty());
}

TEST_F(LibgcFinalizers, UnorderedOnesRunTogetherEvenInACycle) {
  EXPECT_GT(
      drop_pairs(&GC_register_finalizer_no_order, &GC_register_finalizer_no_order, true).together,
      most);
}

TEST_F(LibgcFinalizers, ThoseForUnreachableObjectsWaitForUnorderedOnes) {
  const Orders orders =
      drop_pairs(&GC_register_finalizer_no_order, &GC_register_finalizer_unreachable);
  EXPECT_GT(orders.first_earlier, most);
  EXPECT_EQ(orders.together, 0);
}

TEST_F(LibgcFinalizers, APointerToItselfIsIgnoredOnlyIfAsked) {
  make_copies([&](std::size_t index) {
    for (const std::size_t ignores : {0U, 1U}) {
      void** object =
          make(ignores != 0 ? &GC_register_finalizer_ignore_self : &GC_register_finalizer,
               2 * index + ignores);
      object[0] = object + 1;
    }
  });
  GC_gcollect();
  EXPECT_GT(rounds.size(), most);
  for (const auto& [number, round] : rounds) EXPECT_EQ(number % 2, 1);
}

TEST_F(LibgcFinalizers, OneReplacesAnotherAndNullRemovesIt) {
  make_copies([&](std::size_t index) {
    void** object = make(&GC_register_finalizer, index);
    GC_finalization_proc function = nullptr;
    void* data = &function;
    GC_register_finalizer(object, &note, &rounds, &function, &data);
    EXPECT_TRUE(function == &note && data == nullptr);
    GC_register_finalizer(object, nullptr, nullptr, &function, &data);
    EXPECT_EQ(data, &rounds);
    GC_register_finalizer(&rounds, &note, nullptr, &function, &data);
    EXPECT_TRUE(function == nullptr && data == nullptr);
  });
  GC_gcollect();
  EXPECT_THAT(rounds, testing::IsEmpty());
}

TEST_F(LibgcFinalizers, OnDemandTheyWaitWithAllThatTheyMayUse) {
  static int notices;
  notices = 0;
  const Setting on_demand{&GC_get_finalize_on_demand, &GC_set_finalize_on_demand, 1};
  const Setting notifier{&GC_get_finalizer_notifier, &GC_set_finalizer_notifier, [] { ++notices; }};
  Watch objects, children, data;
  GC_disable();
  make_copies([&](std::size_t index) {
    void** object = objects.add(make(&GC_register_finalizer_no_order, index));
    object[0] = children.add(new_words(), &GC_register_long_link);
    GC_register_finalizer_no_order(object, &note, data.add(new_words()), nullptr, nullptr);
  });
  GC_enable();
  notices = 0;
  GC_gcollect();
  GC_gcollect();
  EXPECT_EQ(notices, 2);
  EXPECT_TRUE(rounds.empty() && GC_should_invoke_finalizers());
  EXPECT_TRUE(objects.are_dead() && children.are_all_alive() && data.are_all_alive());
  on_passing_thread([] { EXPECT_GT(GC_invoke_finalizers(), most); });
  GC_gcollect();
  EXPECT_TRUE(children.are_dead() && data.are_dead());
}

TEST_F(LibgcFinalizers, AllocationRunsThemAlsoAfterOneHasJumpedOut) {
  static std::jmp_buf out;
  static bool may_jump;
  const GC_finalization_proc jump = [](void*, void*) {
    if (std::exchange(may_jump, false)) std::longjmp(out, 1);
  };
  make_copies(
      [&](std::size_t) { GC_register_finalizer(new_words(), jump, nullptr, nullptr, nullptr); });
  may_jump = true;
  if (setjmp(out) == 0) GC_gcollect();
  ASSERT_FALSE(may_jump);
  make_copies([&](std::size_t index) { make(&GC_register_finalizer, index); });
  for (const GC_word before = GC_get_gc_no(); GC_get_gc_no() < before + 3;)
    GC_reachable_here(GC_malloc_atomic(4000));
  EXPECT_GT(rounds.size(), most);
}

TEST_F(LibgcFinalizers, ThatCollectNestOnlyAFewDeep) {
  static int depth, deepest, count;
  depth = deepest = count = 0;
  const GC_finalization_proc collect = [](void*, void*) {
    deepest = std::max(deepest, ++depth);
    GC_gcollect();
    --depth, ++count;
  };
  GC_disable();
  make_copies(
      [&](std::size_t) { GC_register_finalizer(new_words(), collect, nullptr, nullptr, nullptr); });
  GC_enable();
  GC_gcollect();
  EXPECT_GT(count, most);
  EXPECT_LE(deepest, 8);
}

TEST(LibgcLinks, AreAddedMovedAndRemovedByTheirAddress) {
  void* target = new_words();
  void* links[3]{};
  EXPECT_EQ(GC_general_register_disappearing_link(&links[0], target), GC_SUCCESS);
  EXPECT_EQ(GC_general_register_disappearing_link(&links[0], target), GC_DUPLICATE);
  EXPECT_EQ(GC_general_register_disappearing_link(&links[1], target), GC_SUCCESS);
  EXPECT_EQ(GC_move_disappearing_link(&links[0], &links[0]), GC_SUCCESS);
  EXPECT_EQ(GC_move_disappearing_link(&links[0], &links[1]), GC_DUPLICATE);
  EXPECT_EQ(GC_move_disappearing_link(&links[0], &links[2]), GC_SUCCESS);
  EXPECT_EQ(GC_move_disappearing_link(&links[0], &links[2]), GC_NOT_FOUND);
  EXPECT_EQ(GC_unregister_disappearing_link(&links[0]), 0);
  EXPECT_EQ(GC_unregister_disappearing_link(&links[1]) + GC_unregister_disappearing_link(&links[2]),
            2);
  GC_reachable_here(target);
}

TEST(LibgcLinks, DieWithTheObjectThatTheyAreIn) {
  Holders targets;
  std::vector<void**> links;
  make_copies([&](std::size_t index) {
    links.push_back(new_words());
    GC_general_register_disappearing_link(links.back(), targets[index] = new_words());
  });
  GC_gcollect();
  EXPECT_LT(std::ranges::count_if(links, GC_unregister_disappearing_link), Watch::copies / 10);
}

}  // namespace
}  // namespace tenure::test
