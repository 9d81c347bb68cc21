#include <fcntl.h>
#include <sys/resource.h>

#include <new>

#include "client.hpp"

namespace tenure::test {
namespace {

constexpr std::size_t mib = 1 << 20;

class LibgcSizing : public testing::Test {
 protected:
  LibgcSizing() { GC_gcollect_and_unmap(); }
  ~LibgcSizing() override { GC_set_max_heap_size(0); }

  /// Makes `bytes` of objects, keeps one in `kept_every` for a while, and returns the largest heap.
  static std::size_t allocate(std::size_t bytes, std::size_t object_bytes,
                              std::size_t kept_every = SIZE_MAX) {
    void** kept = new_words(1024);
    std::size_t largest = 0;
    for (std::size_t count = 1; count <= bytes / object_bytes; ++count) {
      void* object = GC_malloc(object_bytes);
      if (count % kept_every == 0) kept[count / kept_every % 1024] = object;
      if (count % 64 == 0) largest = std::max(largest, GC_get_heap_size());
    }
    GC_reachable_here(kept);
    return largest;
  }

  const Setting<GC_warn_proc> quiet_{&GC_get_warn_proc, &GC_set_warn_proc, &GC_ignore_warn_proc};
};

TEST_F(LibgcSizing, GarbageDoesNotGrowTheHeap) {
  const GC_word before = GC_get_gc_no();
  for (const std::size_t bytes : {100U, 5000U, 70'000U, 600'000U})
    EXPECT_LT(allocate(100 * mib, bytes), 32 * mib) << bytes;
  EXPECT_LT(GC_get_gc_no() - before, 60);
}

TEST_F(LibgcSizing, GapsOfOtherSizesAreNoRoom) {
  const GC_word before = GC_get_gc_no();
  EXPECT_LT(allocate(60 * mib, 200, 150), 40 * mib);
  Holders holders;
  for (std::size_t count = 0; count < 100 * 150; ++count) holders[count / 150] = GC_malloc(200);
  EXPECT_LT(allocate(100 * mib, 1000), 40 * mib);
  EXPECT_LT(GC_get_gc_no() - before, 30);
}

TEST_F(LibgcSizing, GapsThatNoOneUsesAreFreeMemoryUntilTheyAre) {
  constexpr std::size_t count = 1000;
  auto** kept = reinterpret_cast<char**>(new_words(count));
  const auto fill = [&] {
    GC_disable();
    for (std::size_t index = 0; index < 64 * count; ++index) {
      auto* object = static_cast<char*>(GC_malloc(500));
      ASSERT_EQ(object[499], 0);
      object[499] = 7;
      if (kept[index / 64] == nullptr) kept[index / 64] = object;
    }
    GC_enable();
  };
  on_passing_thread(fill);
  for (int round = 0; round < 4; ++round) GC_gcollect_and_unmap();
  EXPECT_LT(GC_get_memory_use(), 8 * mib);
  on_passing_thread(fill);
  EXPECT_LT(GC_get_heap_size(), 36 * mib);
  EXPECT_EQ(std::count_if(kept, kept + count, [](char* object) { return object[499] == 7; }),
            count);
  std::fill_n(kept, count, nullptr);
}

TEST_F(LibgcSizing, ATinyHeapServesEverySizeInTurn) {
  GC_set_max_heap_size(2 * mib);
  for (std::size_t bytes = 1; bytes < 100'000; bytes += 1 + bytes / 16) {
    ASSERT_TRUE(GC_malloc(bytes) != nullptr && GC_malloc_atomic(bytes) != nullptr) << bytes;
  }
}

TEST_F(LibgcSizing, FreedMemoryServesWithNoCollection) {
  const GC_word before = GC_get_gc_no();
  for (const std::size_t bytes : {1000U, 100'000U, 1'000'000U}) {
    for (std::size_t count = 0; count < 40 * mib / bytes; ++count) {
      GC_free(GC_malloc_atomic(bytes));
      GC_free(GC_malloc_atomic_uncollectable(bytes));
    }
  }
  EXPECT_EQ(GC_get_gc_no(), before);
}

TEST_F(LibgcSizing, WhileDisabledItGrowsAndAfterwardsItShrinks) {
  GC_disable();
  const GC_word before = GC_get_gc_no();
  GC_gcollect();
  on_passing_thread([] { EXPECT_GT(allocate(64 * mib, 1000), 60 * mib); });
  EXPECT_TRUE(GC_is_disabled() && GC_get_gc_no() == before);
  GC_enable();
  EXPECT_EQ(GC_collect_a_little(), 0);
  EXPECT_EQ(GC_get_gc_no(), before + 1);
  EXPECT_LT(GC_get_heap_size(), 32 * mib);
}

TEST_F(LibgcSizing, TheClientsHandlerHearsOfExhaustionAndMayThrow) {
  GC_set_max_heap_size(24 * mib);
  EXPECT_EQ(GC_expand_hp(24 * mib), 0);
  EXPECT_EQ(GC_malloc_atomic(30 * mib), nullptr);
  const Setting handler{&GC_get_oom_fn, &GC_set_oom_fn,
                        [](std::size_t) -> void* { throw std::bad_alloc{}; }};
  const volatile std::size_t impossible = SIZE_MAX;
  EXPECT_THROW(GC_reachable_here(GC_malloc(impossible)), std::bad_alloc);
  on_passing_thread([] {
    constexpr std::size_t most = 30'000;
    void** kept = new_words(most);
    std::size_t count = 0;
    EXPECT_THROW(for (; count < most; ++count) kept[count] = GC_malloc(1000), std::bad_alloc);
    EXPECT_GT(count * 1024, 22 * mib);
    std::fill_n(kept, most, nullptr);
  });
  EXPECT_LE(allocate(50 * mib, 1000), 24 * mib);
}

TEST_F(LibgcSizing, DescriptorsThatDeadObjectsOwnNeverRunOut) {
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit lower{256, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &lower);
  int failures = 0;
  for (int count = 0; count < 3000; ++count) {
    auto* file = static_cast<int*>(GC_malloc_atomic(sizeof(int)));
    failures += (*file = open("/dev/null", O_RDONLY)) < 0 ? 1 : 0;
    GC_register_finalizer(
        file, [](void* dead, void*) { close(*static_cast<int*>(dead)); }, nullptr, nullptr,
        nullptr);
  }
  setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_EQ(failures, 0);
}

TEST_F(LibgcSizing, AnExpansionIsRoomForGood) {
  const std::size_t before = GC_get_heap_size();
  ASSERT_EQ(GC_expand_hp(40 * mib), 1);
  GC_gcollect();
  EXPECT_GE(GC_get_heap_size(), before + 40 * mib);
  const GC_word collections = GC_get_gc_no();
  const std::size_t total = GC_get_total_bytes();
  allocate(40 * mib, 1000);
  EXPECT_EQ(GC_get_gc_no(), collections);
  EXPECT_NEAR(GC_get_total_bytes() - total, 41 * mib, mib);
  EXPECT_EQ(GC_get_bytes_since_gc(), GC_get_total_bytes() - total);
}

}  // namespace
}  // namespace tenure::test
