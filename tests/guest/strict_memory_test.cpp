// The heap where the kernel counts or locks every writable page, or kills at a limit.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "guest/cgroup.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/mappings.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

template <bool can_move>
struct Link {
  explicit Link(Link* earlier) : next{earlier} { filling.fill(1); }

  Ref<Link> next;
  std::array<char, kib - 16> filling{};
  static constexpr auto references = fields(&Link::next);
  static constexpr bool movable = can_move;
};

/// Keeps all that it makes until the heap refuses, and returns how much that was.
std::size_t bytes_that_fit() {
  Link<true>* head = nullptr;
  std::size_t bytes = 0;
  const auto grow = [&] {
    for (;; bytes += kib) head = make<Link<true>>(head);
  };
  EXPECT_THROW(grow(), std::bad_alloc);
  for (; head != nullptr; head = head->next) bytes -= head->filling.back() == 1 ? 0 : kib;
  return bytes;
}

class StrictOvercommit {
 public:
  StrictOvercommit() { set_mode(2); }
  StrictOvercommit(const StrictOvercommit&) = delete;
  StrictOvercommit& operator=(const StrictOvercommit&) = delete;
  ~StrictOvercommit() { set_mode(0); }

 private:
  static void set_mode(int mode) {
    EXPECT_TRUE(std::ofstream{"/proc/sys/vm/overcommit_memory"} << mode << std::flush);
  }
};

class StrictMemory : public EveryCollector {
 protected:
  // Outside the guest this throws, and so no test runs.
  void SetUp() override { join_memory_group(); }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(StrictMemory);

TEST_P(StrictMemory, ALockedHeapStartsSmallAndFailsWithoutAKill) {
  limit_memory(160 * mib);
  ASSERT_EQ(mlockall(MCL_CURRENT | MCL_FUTURE), 0);
  const std::size_t before = resident_bytes();
  const Heap heap{options("")};
  EXPECT_LT(resident_bytes() - before, 8 * mib);
  EXPECT_GT(bytes_that_fit(), 32 * mib);
}

TEST(StrictPages, MemoryThatWasLockedLaterIsReturnedAndComesBackZeroed) {
  join_memory_group();  // Throws outside the guest.
  Heap heap{"--max-heap=64m"};
  ASSERT_EQ(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT), 0);
  for (int count = 0; count < 800; ++count) std::ranges::fill(*make_array<char>(10 * kib), 1);
  heap.trim();
  EXPECT_LT(heap.statistics().committed_bytes, 2 * mib);
  for (int count = 0; count < 800; ++count) {
    ASSERT_EQ(std::ranges::count(*make_array<char>(10 * kib), 0), 10 * kib);
  }
}

TEST(StrictPages, OnlyWhatIsInUseCountsAgainstTheLimitOnLockedMemory) {
  join_memory_group();  // Throws outside the guest.
  const rlimit limit{128 * mib, 128 * mib};
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
  ASSERT_EQ(seteuid(65534), 0);  // Root has no such limit.
  ASSERT_EQ(mlockall(MCL_FUTURE), 0);
  Heap heap{"--max-heap=1g"};
  const Node* list = make_list(100'000);
  heap.collect();
  EXPECT_TRUE(is_intact_list(list, 100'000));
  ASSERT_EQ(seteuid(0), 0);
  EXPECT_TRUE(mapping_at(list).has_flag("lo"));
}

TEST_P(StrictMemory, AHeapLargerThanTheCommitLimitStarts) {
  const StrictOvercommit strict;
  Heap heap{options("--max-heap=16g")};
  const Node* list = make_list(500'000);
  heap.collect();
  EXPECT_TRUE(is_intact_list(list, 500'000));
}

TEST_P(StrictMemory, WhatThinnedPagesGaveBackCanBeUsedWithoutAKill) {
  limit_memory(96 * mib);
  Heap heap{options("")};
  const Root<Array<Ref<Link<false>>>> fixed = make_array<Ref<Link<false>>>(56 * kib);
  for (Ref<Link<false>>& slot : *fixed) slot = make<Link<false>>(nullptr);
  for (std::size_t index = 0; index < fixed->size(); ++index) {
    if (index % 32 != 0) (*fixed)[index] = nullptr;
  }
  EXPECT_GT(bytes_that_fit(), 48 * mib);
}

TEST(StrictPages, AHugeArrayThatIsWrittenLateCausesNoKill) {
  limit_memory(128 * mib);
  const Heap heap;
  const Root<Array<char>> array = make_array<char>(48 * mib);
  const std::vector<char> outside(40 * mib, 1);
  keep_alive(outside.data());
  EXPECT_GT(bytes_that_fit(), 4 * mib);
  std::ranges::fill(*array, 1);
}

}  // namespace
}  // namespace tenure::test
