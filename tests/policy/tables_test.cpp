// The side tables and the advice on huge pages follow the heap's memory.
#include <gtest/gtest.h>

#include <random>

#include "heap/huge_pages.hpp"
#include "heap/page_heap.hpp"
#include "support/mappings.hpp"

namespace tenure::gc {
namespace {

TEST(HugePages, AreAvoidedWhereAskedInALimitedNumberOfRuns) {
  constexpr std::size_t count = 100;
  constexpr std::size_t most_runs = 5;
  const Mapping heap = Mapping::reserve(count * huge_page_bytes);
  const auto at = [&](std::size_t index) { return heap.begin() + index * huge_page_bytes; };
  HugePages huge_pages{heap.range(), most_runs};
  std::array<bool, count> has_hole{};
  std::mt19937 random{1};
  for (int step = 0; step < 1000; ++step) {
    const std::size_t chosen = random() % count;
    has_hole[chosen] = random() % 4 == 0;
    if (has_hole[chosen]) {
      huge_pages.avoid_at_ends_of(Range::sized(at(chosen), system_page_bytes()));
    } else {
      huge_pages.allow(at(chosen));
    }
    std::size_t runs = 0;
    for (std::size_t index = 0; index < count; ++index) {
      ASSERT_TRUE(!has_hole[index] || huge_pages.is_avoided(at(index)));
      if (huge_pages.is_avoided(at(index)) && !huge_pages.is_avoided(at(index) - 1)) ++runs;
    }
    ASSERT_LE(runs, most_runs);
  }
}

TEST(HugePages, AreAllowedAgainOnceTheWholeIsCommitted) {
  const Mapping heap = Mapping::reserve(4 * huge_page_bytes);
  const Address second = heap.begin() + huge_page_bytes;
  HugePages huge_pages{heap.range()};
  huge_pages.avoid_at_ends_of(Range::sized(second, huge_page_bytes + system_page_bytes()));
  EXPECT_FALSE(huge_pages.is_avoided(second));
  EXPECT_TRUE(huge_pages.is_avoided(second + huge_page_bytes));
  huge_pages.allow(second + huge_page_bytes);
  EXPECT_FALSE(huge_pages.is_avoided(second + huge_page_bytes));
}

TEST(SideTables, GoBackWithTheHeapUnlessTheirEntriesOutlivePages) {
  constexpr std::size_t bytes = 64 * MiB;
  PageHeap heap{2 * bytes, Topology{}, false};
  heap.set_ceiling(bytes);
  const SideTable<char, 256> passing{heap.tables(), Elsewhere::nothing};
  const SideTable<char, 256> lasting{heap.tables(), Elsewhere::keeps};
  const std::optional<Extent> extent = heap.take(bytes, 0);
  ASSERT_TRUE(extent);
  Page& page = heap.install(*extent, Space::large, 0);
  for (Address at = page.range.begin; at < page.range.end; at += granule_bytes) {
    passing[at] = lasting[at] = 1;
  }
  const auto resident_bytes = [&] {
    return test::resident_bytes_of(pointer_at(passing.storage().begin), bytes / 256);
  };
  EXPECT_EQ(resident_bytes(), bytes / 256);
  heap.free(page);
  heap.uncommit_down_to(0);
  EXPECT_EQ(resident_bytes(), 0);
  EXPECT_EQ(lasting[extent->range.begin + bytes / 2], 1);
}

}  // namespace
}  // namespace tenure::gc
