// Sizing and tenuring, on simulated histories.
#include <gtest/gtest.h>

#include "collectors/policy/sizing.hpp"
#include "collectors/policy/tenuring.hpp"

namespace tenure::gc {
namespace {

using namespace std::chrono_literals;

TEST(Sizing, FollowsTheShareOfTimeSpentCollecting) {
  const auto next = [](double share) { return next_capacity({100 * MiB, 10 * MiB, share}); };
  EXPECT_LT(next(0.005), 100 * MiB);
  EXPECT_EQ(next(0.03), 100 * MiB);
  EXPECT_GT(next(0.06), 100 * MiB);
  EXPECT_EQ(next(0.9), 200 * MiB);
}

TEST(Sizing, AlwaysLeavesRoomBesideWhatIsLive) {
  EXPECT_GT(next_capacity({100 * MiB, 99 * MiB, 0.0}), 130 * MiB);
}

TEST(Sizing, SettlesWhereCollectionsAreAffordable) {
  constexpr std::size_t live = 50 * MiB;
  const auto share_at = [](std::size_t capacity) { return share(8 * MiB, capacity - live); };
  for (std::size_t capacity : {60 * MiB, 8 * GiB}) {
    for (int round = 0; round < 100; ++round) {
      capacity = next_capacity({capacity, live, share_at(capacity)});
    }
    EXPECT_NEAR(share_at(capacity), 0.03, 0.0201);
  }
}

TEST(Sizing, TheNurseryLeavesRoomForItsCopies) {
  const std::size_t nursery = nursery_within(100 * MiB, 10 * MiB, 0.2);
  EXPECT_LE(nursery + nursery / 5 + 10 * MiB, 100 * MiB);
  EXPECT_GT(nursery, 65 * MiB);
  EXPECT_EQ(nursery_within(100 * MiB, 0, 0.0), 100 * MiB);
}

int young_collections_until_due(Duration young_cost, std::size_t promoted_bytes) {
  OldTrigger trigger;
  OldTrigger::Sample now{1000 * MiB, 100 * MiB, false};
  trigger.after_old(100ms, now.old_bytes);
  int count = 0;
  for (; !trigger.is_due(now) && count < 10'000; ++count) {
    now.old_bytes += promoted_bytes;
    trigger.after_young(young_cost, now);
  }
  return count;
}

TEST(OldTrigger, NeverFiresWithoutPromotion) {
  EXPECT_EQ(young_collections_until_due(50ms, 0), 10'000);
}

TEST(OldTrigger, FiresSoonerTheMoreYoungCollectionsCost) {
  EXPECT_LT(young_collections_until_due(100ms, 10 * MiB),
            young_collections_until_due(5ms, 10 * MiB));
}

TEST(OldTrigger, FiresBeforeTheNurseryIsSqueezedOut) {
  EXPECT_LT(young_collections_until_due(0ms, 10 * MiB), 80);
}

Page young_page(Age age, std::size_t live_bytes = small_page_bytes) {
  Page page{};
  page.range = Range::sized(GiB, small_page_bytes);
  page.live_bytes = live_bytes;
  page.age = age;
  return page;
}

// 100 new pages, of which one survives whole, and one page of each further age.
AgeTable history(std::initializer_list<double> survival_by_age) {
  AgeTable table;
  for (int index = 0; index < 100; ++index)
    table.add(young_page(0), index == 0 ? small_page_bytes : 0);
  Age age = 0;
  for (const double survival : survival_by_age) {
    table.add(young_page(++age), scale(small_page_bytes, survival));
  }
  return table;
}

TEST(Tenuring, PromotesAtTheFirstAgeThatLasts) {
  Tenuring tenuring;
  tenuring.learn(history({0.2, 0.3, 0.9}), 14);
  EXPECT_EQ(tenuring.threshold(), 3);
  EXPECT_EQ(tenuring.age_of_copies(young_page(2)), 3);
  EXPECT_EQ(tenuring.age_of_copies(young_page(3)), old_age);
  tenuring.learn(history({0.9}), 14);
  EXPECT_EQ(tenuring.threshold(), 1);
}

TEST(Tenuring, PromotesNewObjectsWhileAllSurviveAndKeepsASampleYoung) {
  Tenuring tenuring;
  const auto learn = [&](double second_survival) {
    AgeTable table;
    for (int index = 0; index < 100; ++index) table.add(young_page(0), small_page_bytes);
    table.add(young_page(1), scale(small_page_bytes, second_survival));
    tenuring.learn(table, 14);
  };
  const auto promoted_of_32 = [&] {
    int promoted = 0;
    for (std::size_t index = 0; index < 32; ++index) {
      Page page = young_page(0);
      page.range = Range::sized(GiB + index * small_page_bytes, small_page_bytes);
      promoted += tenuring.age_in_place(page) == old_age ? 1 : 0;
    }
    return promoted;
  };
  for (int collection = 0; collection < 4; ++collection) {
    EXPECT_EQ(promoted_of_32(), 0);
    learn(1.0);
  }
  EXPECT_EQ(promoted_of_32(), 30);
  learn(0.5);
  EXPECT_EQ(promoted_of_32(), 0);
}

TEST(Tenuring, KeepsToTheOldestAgeThatTheHeapCanAfford) {
  Tenuring tenuring;
  tenuring.learn(history({0.1, 0.1, 0.1, 0.1}), 2);
  EXPECT_EQ(tenuring.threshold(), 2);
}

TEST(Tenuring, CopiesScatteredSurvivorsAndLeavesClusteredOnes) {
  Tenuring tenuring;
  AgeTable scattered;
  for (int index = 0; index < 100; ++index) scattered.add(young_page(0), small_page_bytes / 100);
  tenuring.learn(scattered, 14);
  EXPECT_TRUE(tenuring.is_worth_copying(young_page(0)));
  tenuring.learn(history({}), 14);
  EXPECT_FALSE(tenuring.is_worth_copying(young_page(0)));
  EXPECT_TRUE(tenuring.is_worth_copying(young_page(1, small_page_bytes / 10)));
}

TEST(Tenuring, ExpectsASmallerNurseryToLeaveAsManyBytes) {
  Tenuring tenuring;
  tenuring.learn(history({}), 14);
  const auto expected_of = [&](std::size_t pages) {
    return pages * tenuring.expected_live_bytes(young_page(0), pages * small_page_bytes);
  };
  EXPECT_EQ(expected_of(4), small_page_bytes);
  EXPECT_NEAR(expected_of(200), 2 * small_page_bytes, 200);
}

}  // namespace
}  // namespace tenure::gc
