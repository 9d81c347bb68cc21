// Tenuring, on simulated histories.
#include <gtest/gtest.h>

#include "collectors/policy/tenuring.hpp"

namespace tenure::gc {
namespace {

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
