// Properties of the reservation, the page allocator, the area rule and packed lists.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/mman.h>

#include <vector>

#include "base/packed_list.hpp"
#include "heap/area.hpp"
#include "heap/page_allocator.hpp"
#include "support/topologies.hpp"

namespace tenure::gc {
namespace {

std::size_t any_below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

/// Marks each granule that it is given, and so notices one that is given twice or given back.
class AllocatorUser {
 public:
  static constexpr std::size_t commit_limit = 16 * MiB;

  void take() {
    const std::size_t bytes = (1 + any_below(any_below(2) == 0 ? 8 : 100)) * granule_bytes;
    if (taken_bytes_ + bytes > commit_limit) return;
    const auto node = static_cast<Node>(any_below(2));
    const std::optional<Extent> extent = allocator_.take(bytes, node, commit_limit);
    RC_ASSERT(extent.has_value());
    RC_ASSERT(extent->range.size() == bytes);
    RC_ASSERT(extent->node == node);
    RC_ASSERT(allocator_.node_of(extent->range.end - 1) == node);
    for (Address at = extent->range.begin; at < extent->range.end; at += granule_bytes) {
      RC_ASSERT(!extent->is_zeroed || *pointer_at<Address>(at) == 0);
      *pointer_at<Address>(at) = extent->range.begin;
    }
    taken_.push_back(extent->range);
    taken_bytes_ += bytes;
    RC_ASSERT(allocator_.committed_bytes() <= commit_limit);
    RC_ASSERT(allocator_.committed_bytes() >= taken_bytes_);
  }

  void give_back() {
    if (taken_.empty()) return;
    std::swap(taken_[any_below(taken_.size())], taken_.back());
    const Range range = taken_.back();
    for (Address at = range.begin; at < range.end; at += granule_bytes) {
      RC_ASSERT(*pointer_at<Address>(at) == range.begin);
    }
    allocator_.give_back(range);
    taken_.pop_back();
    taken_bytes_ -= range.size();
  }

  void uncommit() {
    allocator_.uncommit_down_to(0);
    RC_ASSERT(allocator_.committed_bytes() == taken_bytes_);
  }

  [[nodiscard]] bool holds_any() const { return !taken_.empty(); }

 private:
  Mapping reservation_ = Mapping::reserve(64 * commit_limit);
  Topology topology_{test::nodes_in_a_row({0, 1})};
  PageAllocator allocator_{reservation_.range(), topology_};
  std::vector<Range> taken_;
  std::size_t taken_bytes_ = 0;
};

TEST(Reservation, LetsNoOtherMappingEndWhereItBegins) {
  const Mapping reservation = Mapping::reserve(128 * MiB);
  void* const below = pointer_at(reservation.begin() - system_page_bytes());
  EXPECT_EQ(msync(below, system_page_bytes(), MS_ASYNC), 0);  // It fails for unmapped memory.
}

// Side by side, these would pass several multiples of 4 GiB wherever the first one lay.
TEST(Reservation, IsMissedByAPointerWhoseLowerHalfBecameASmallNumber) {
  for (const std::size_t bytes : {128 * MiB, 1 * GiB, 3 * GiB}) {
    std::vector<Mapping> reservations;
    while (reservations.size() * bytes < 12 * GiB) {
      const Range range = reservations.emplace_back(Mapping::reserve(bytes)).range();
      ASSERT_EQ(range.size(), bytes);
      for (const Address pointer : {range.begin, range.end - 1}) {
        for (const int number : {0, 1, -1, 50'000'000, -50'000'000}) {
          const Address word = pointer >> 32 << 32 | static_cast<std::uint32_t>(number);
          ASSERT_FALSE(range.contains(word)) << std::hex << word << " from " << range.begin;
        }
      }
    }
  }
}

TEST(PageAllocator, NeverSharesOrLosesMemoryAndKeepsToItsLimit) {
  EXPECT_TRUE(rc::check([] {
    AllocatorUser user;
    for (std::size_t steps = any_below(60); steps > 0; --steps) {
      const std::size_t choice = any_below(20);
      choice < 12 ? user.take() : choice < 19 ? user.give_back() : user.uncommit();
    }
    while (user.holds_any()) user.give_back();
    user.uncommit();
  }));
}

TEST(AreaRule, NeverWastesMoreThanTheLimitNorStartsAnAreaInVain) {
  EXPECT_TRUE(rc::check([] {
    const std::size_t waste_limit = any_below(64);
    const std::size_t preferred = waste_limit + any_below(64);
    for (std::size_t remaining = 0; remaining <= preferred; ++remaining) {
      const std::size_t bytes = 1 + any_below(preferred + 2);
      const Placement placement = place(bytes, remaining, waste_limit, preferred);
      RC_ASSERT((placement == Placement::current_area) == (bytes <= remaining));
      if (placement == Placement::new_area)
        RC_ASSERT(remaining <= waste_limit && bytes <= preferred);
      if (placement == Placement::outside) RC_ASSERT(remaining > waste_limit || bytes > preferred);
    }
  }));
}

TEST(AreaRule, TheAdaptiveSizeRisesWithTheRateBetweenItsBounds) {
  EXPECT_TRUE(rc::check([] {
    const std::size_t slower = any_below(100 * MiB);
    const std::size_t faster = slower + any_below(100 * MiB);
    RC_ASSERT(preferred_area_bytes({}, slower) >= 16 * KiB);
    RC_ASSERT(preferred_area_bytes({}, slower) <= preferred_area_bytes({}, faster));
    RC_ASSERT(preferred_area_bytes({}, faster) <= small_page_bytes);
    RC_ASSERT(preferred_area_bytes({.adaptive = false}, faster) == 16 * KiB);
  }));
}

TEST(PackedList, GivesBackAnyNumbersInOrder) {
  EXPECT_TRUE(rc::check([](std::vector<std::uint64_t> numbers) {
    numbers.insert(numbers.end(), {0, std::uint64_t{1} << 63, UINT64_MAX, 0, 0});
    PackedList list;
    for (const std::uint64_t number : numbers) list.add(number);
    std::vector<std::uint64_t> found;
    list.for_each([&](std::uint64_t number) { found.push_back(number); });
    RC_ASSERT(found == numbers);
    RC_ASSERT(list.size() == numbers.size());
  }));
}

TEST(PackedList, TakesTwoBytesForAStepOfThousandsEitherWay) {
  PackedList list;
  list.reserve_bytes(2020);
  for (std::uint64_t index = 0; index < 1000; ++index) list.add(GiB + index % 2 * 8000);
  EXPECT_EQ(list.capacity_bytes(), 2020);
}

}  // namespace
}  // namespace tenure::gc
