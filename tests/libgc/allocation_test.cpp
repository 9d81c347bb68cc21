#include <cerrno>
#include <cstdint>
#include <cstring>
#include <set>
#include <span>

#include "client.hpp"

namespace tenure::test {
namespace {

constexpr std::size_t sizes[] = {0,    1,    15,   16,     17,      127,     128,      200,
                                 2047, 2048, 5000, 33'000, 262'143, 262'144, 1'000'000};

bool is_all(const void* start, std::size_t bytes, char value) {
  const std::span all{static_cast<const char*>(start), bytes};
  return std::ranges::count(all, value) == std::ssize(all);
}

TEST(LibgcAllocation, GivesAlignedZeroedObjectsThatKnowTheirBounds) {
  for (int round = 0; round < 3; ++round, GC_gcollect()) {
    for (const std::size_t bytes : sizes) {
      auto* object = static_cast<char*>(GC_malloc(bytes));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(object) % 16, 0);
      ASSERT_GT(GC_size(object), bytes);
      EXPECT_TRUE(is_all(object, GC_size(object), 0)) << bytes;
      EXPECT_EQ(GC_base(object + bytes / 2), object);
      EXPECT_EQ(GC_base(object + bytes), object);
      EXPECT_TRUE(GC_is_heap_ptr(object));
      EXPECT_TRUE(object >= GC_least_plausible_heap_addr &&
                  object <= GC_greatest_plausible_heap_addr);
      std::memset(object, 0x55, GC_size(object));
    }
  }
  int local = 0;
  EXPECT_EQ(GC_base(&local), nullptr);
  EXPECT_FALSE(GC_is_heap_ptr(&local));
}

TEST(LibgcAllocation, AlignsAsAsked) {
  for (std::size_t alignment = 8; alignment <= 4096; alignment *= 2) {
    for (const std::size_t bytes : sizes) {
      void* object = nullptr;
      ASSERT_EQ(GC_posix_memalign(&object, alignment, bytes), 0);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(object) % alignment, 0);
      EXPECT_GE(GC_size(GC_base(object)), bytes);
    }
  }
  void* object = nullptr;
  EXPECT_EQ(GC_posix_memalign(&object, 24, 8), EINVAL);
}

TEST(LibgcAllocation, ReallocKeepsContentsAndKindAndZeroesTheRest) {
  for (const std::size_t from : std::span{sizes}.subspan(1)) {
    for (const std::size_t to : std::span{sizes}.subspan(1)) {
      void* object = std::memset(GC_malloc(from), 7, from);
      auto* resized = static_cast<char*>(GC_realloc(GC_realloc(object, to), from + to));
      const std::size_t kept = std::min(from, to);
      EXPECT_TRUE(is_all(resized, kept, 7) && is_all(resized + kept, from + to - kept, 0))
          << from << ' ' << to;
    }
  }
  EXPECT_EQ(GC_get_kind_and_size(GC_realloc(GC_malloc_atomic(8), 5000), nullptr), GC_I_PTRFREE);
  EXPECT_EQ(GC_realloc(GC_realloc(nullptr, 8), 0), nullptr);
}

TEST(LibgcAllocation, CopiesText) {
  EXPECT_STREQ(GC_strdup("tenure"), "tenure");
  EXPECT_STREQ(GC_strndup("tenure", 3), "ten");
  EXPECT_STREQ(GC_strndup("ten", 99), "ten");
  EXPECT_EQ(GC_strdup(nullptr), nullptr);
}

TEST(LibgcAllocation, ListsHoldDistinctObjectsThatTheirHeadKeeps) {
  for (const std::size_t bytes : {16U, 48U, 3000U, 300'000U}) {
    void* list = nullptr;
    GC_generic_malloc_many(bytes, GC_I_NORMAL, &list);
    GC_gcollect();
    churn(2000);
    std::set<void*> seen;
    for (void* object = list; object != nullptr; object = GC_NEXT(object)) {
      ASSERT_TRUE(seen.insert(object).second);
      ASSERT_GE(GC_size(object), bytes);
      EXPECT_TRUE(is_all(static_cast<void**>(object) + 1, bytes - sizeof(void*), 0));
    }
    EXPECT_FALSE(seen.empty());
  }
  EXPECT_GT(GC_size(GC_malloc_many(16)), 16);
}

TEST(LibgcAllocation, AFreedObjectIsNeverGivenOutTwice) {
  for (const auto allocate : {&GC_malloc, &GC_malloc_uncollectable}) {
    void** held = new_words(1000);
    for (std::size_t turn = 0; turn < 20'000; ++turn) {
      void*& place = held[turn * 7919 % 1000];
      if (place != nullptr) {
        ASSERT_EQ(static_cast<void**>(place)[1], &place);
      }
      GC_free(place);
      place = allocate(24);
      ASSERT_TRUE(is_all(place, 24, 0));
      static_cast<void**>(place)[1] = &place;
      if (turn % 3000 == 0) GC_gcollect();
    }
    std::for_each_n(held, 1000, GC_free);
  }
}

TEST(LibgcAllocationDeathTest, NamesABadFree) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(GC_free(new_words() + 1), "not given the start of an object");
  const auto free_twice = [] {
    void* object = GC_malloc(8);
    GC_free(object);
    GC_free(object);
    GC_gcollect();
  };
  EXPECT_DEATH(free_twice(), "freed twice");
}

}  // namespace
}  // namespace tenure::test
