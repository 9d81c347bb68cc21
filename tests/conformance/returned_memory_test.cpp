// Memory that the program has stopped using, or never used, is not held and is room for others.
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/mappings.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

template <std::size_t bytes, bool can_move>
struct Stamped {
  explicit Stamped(std::size_t stamp) { words.fill(stamp); }
  [[nodiscard]] bool bears(std::size_t stamp) const {
    return std::ranges::count(words, stamp) == std::ssize(words);
  }

  std::array<std::size_t, bytes / 8 - 1> words;
  static constexpr bool movable = can_move;
};

/// Objects of one type, each of which bears its index. The thread must be attached.
template <class T>
class Crowd {
 public:
  static constexpr std::size_t each_bytes = sizeof(T) + 8;

  explicit Crowd(std::size_t bytes) : members_{make_array<Ref<T>>(bytes / each_bytes)} {
    for (std::size_t index = 0; index < members_->size(); ++index) {
      T* member = make<T>(index);
      (*members_)[index] = member;
    }
  }

  /// Keeps one object in every `spacing` bytes.
  void thin_out(std::size_t spacing) {
    stride_ = spacing / each_bytes;
    Array<Ref<T>>* kept = make_array<Ref<T>>(members_->size() / stride_);
    for (std::size_t index = 0; index < kept->size(); ++index) {
      (*kept)[index] = (*members_)[index * stride_];
    }
    std::ranges::fill(*members_, nullptr);  // A stale word may hold the array.
    members_ = kept;
  }

  [[nodiscard]] Array<Ref<T>>& members() const { return *members_; }
  [[nodiscard]] bool is_intact() const {
    for (std::size_t index = 0; index < members_->size(); ++index) {
      if (!members()[index]->bears(index * stride_)) return false;
    }
    return true;
  }

 private:
  Root<Array<Ref<T>>> members_;
  std::size_t stride_ = 1;
};

class ReturnedMemory : public EveryCollector {
 protected:
  /// Fills most of a heap with `Early` objects and thins them out. `Late` ones must then fit.
  template <class Early, class Late>
  static void expect_reuse(std::size_t spacing, std::size_t late_bytes, bool pins = false) {
    ExactHeap heap{options("--heap=16m")};
    Crowd early = heap.visit([&] {
      Crowd<Early> crowd{12 * mib};
      crowd.thin_out(spacing);
      for (Early* member : crowd.members()) {
        if (pins) tenure_pin(member);
      }
      return crowd;
    });
    const Crowd late = heap.visit([&] { return Crowd<Late>{late_bytes}; });
    heap.trim();
    heap.verify();
    heap.visit([&] {
      EXPECT_TRUE(early.is_intact());
      EXPECT_TRUE(late.is_intact());
    });
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(ReturnedMemory);

TEST_P(ReturnedMemory, PagesBetweenImmovableObjectsAreRoomForAnyOthers) {
  expect_reuse<Stamped<256, false>, Stamped<mib, true>>(32 * kib, 11 * mib);
  expect_reuse<Stamped<1000, false>, Stamped<512, true>>(32 * kib, 11 * mib);
  expect_reuse<Stamped<40 * kib, false>, Stamped<2 * kib, false>>(320 * kib, 11 * mib);
}

TEST_P(ReturnedMemory, GapsSmallerThanAPageServeOtherTypesAndSizes) {
  expect_reuse<Stamped<128, false>, Stamped<600, false>>(4 * kib, 10 * mib);
  expect_reuse<Stamped<128, false>, Stamped<512, true>>(4 * kib, 10 * mib);
}

TEST_P(ReturnedMemory, TheGapsBesideReturnedPagesServeAFullHeap) {
  expect_reuse<Stamped<128, false>, Stamped<512, true>>(8 * kib, 12 * mib);
}

TEST_P(ReturnedMemory, PagesBetweenPinnedObjectsAreRoomForAnyOthers) {
  expect_reuse<Stamped<256, true>, Stamped<mib, true>>(64 * kib, 11 * mib, true);
  expect_reuse<Stamped<256, true>, Stamped<512, false>>(64 * kib, 11 * mib, true);
  expect_reuse<Stamped<256, true>, Stamped<512, true>>(8 * kib, 11 * mib, true);
}

TEST_P(ReturnedMemory, PagesBetweenSurvivorsGoBackAndNoHugePageRefillsThem) {
  using Fixed = Stamped<kib, false>;
  ExactHeap heap{options("--max-heap=64m")};
  Crowd crowd = heap.visit([] { return Crowd<Fixed>{16 * mib}; });
  heap.visit([&] { crowd.thin_out(32 * kib); });
  heap.trim();
  EXPECT_LT(heap.statistics().used_bytes, 3 * mib);
  EXPECT_LT(heap.statistics().committed_bytes, 3 * mib);
  heap.visit([&] {
    EXPECT_TRUE(crowd.is_intact());
    const Fixed* middle = crowd.members()[crowd.members().size() / 2];
    EXPECT_LE(resident_bytes_of(middle, 256 * kib), 64 * kib);
    EXPECT_FALSE(mapping_at(middle).has_flag("hg"));
  });
}

// Sliding writes to the gaps, which must then no longer be given back.
TEST_P(ReturnedMemory, ObjectsThatSlideIntoVacantPagesSurvive) {
  using Loose = Stamped<kib, true>;
  ExactHeap heap{options("--heap=16m")};
  Crowd crowd = heap.visit([] { return Crowd<Loose>{4 * mib}; });
  const auto for_each_member = [&](auto change) {
    heap.visit([&] { std::ranges::for_each(crowd.members(), change); });
  };
  heap.visit([&] { crowd.thin_out(16 * kib); });
  for_each_member([](Loose* member) { tenure_pin(member); });
  heap.collect();  // The gaps become vacant, but a heap of fixed size keeps them.
  for_each_member([](Loose* member) { tenure_unpin(member); });
  heap.trim();
  heap.trim();
  EXPECT_TRUE(heap.visit([&] { return crowd.is_intact(); }));
  EXPECT_LT(heap.statistics().used_bytes, mib);
}

TEST_P(ReturnedMemory, ReleasedRootsTakeNoMemoryThoughAFewRemain) {
  Heap heap{options()};
  std::vector<Root<Node>> roots(scaled(1'000'000U, 2));
  Node* node = make<Node>(nullptr, 7);
  for (Root<Node>& root : roots) root = node;
  const std::size_t at_peak = resident_bytes();
  std::vector<Root<Node>> kept;
  for (std::size_t index = 0; index < roots.size(); index += 10'000) {
    kept.push_back(std::move(roots[index]));
  }
  roots.clear();
  if (!is_instrumented) {
    EXPECT_LT(resident_bytes(), at_peak - 6 * mib);
  }
  for (Root<Node>& root : kept) root = make_lone_node(8);
  shake(heap);
  for (const Root<Node>& root : kept) EXPECT_EQ(root->value, 8);
}

TEST_P(ReturnedMemory, AHugeArrayTakesMemoryOnlyWhereItIsWritten) {
  constexpr std::size_t length = 4 * mib;
  ExactHeap heap{options("--heap=64m")};
  heap.visit([] { std::ranges::fill(*make_array<char>(length * 8), 1); });
  heap.collect();  // So that the array starts in memory that was used.
  const Root<Array<Ref<Node>>> array =
      heap.visit([] { return Root{make_array<Ref<Node>>(length)}; });
  const auto age = [&] {
    for (int count = 0; count < 3; ++count) heap.collect_young();
  };
  // Each in a huge page of its own, and first seen by a young or by a full collection.
  const std::array<std::size_t, 4> indices{length / 2, length / 4 + 1, length / 8,
                                           length / 8 * 7 + 1};
  for (const std::size_t index : indices) {
    age();
    heap.visit([&] {
      Node* node = make_lone_node(static_cast<long>(index));
      (*array)[index] = node;
    });
    if (index % 2 == 0) heap.collect();
  }
  age();
  const Attach guard{heap};
  make_garbage(8 * mib);
  if (!under_emulator) {
    EXPECT_LT(resident_bytes_of(array->data(), length * 8), 14 * mib);
  }
  heap.verify();
  for (const std::size_t index : indices) EXPECT_EQ((*array)[index]->value, index);
}

TEST_P(ReturnedMemory, StoresToAHugeArrayAreFoundWhenTheKernelCannotBeAsked) {
  constexpr std::size_t length = 2 * mib;
  Heap heap{options("--heap=32m")};
  const Root<Array<Ref<Node>>> array = make_array<Ref<Node>>(length);
  heap.collect();
  heap.collect();
  Node* node = make_lone_node(5);
  (*array)[length / 2] = node;
  rlimit files{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
  const rlimit none{0, files.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  const std::uint64_t before = heap.statistics().remembered_slots;
  heap.collect_young();
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
  EXPECT_EQ(heap.statistics().remembered_slots - before, 1);
  heap.verify();
}

// What strict overcommit and `ulimit -d` count, and what a core dump holds.
TEST_P(ReturnedMemory, OnlyWhatIsInUseIsWritableAndDumped) {
  if (is_instrumented) GTEST_SKIP() << "the host's own mappings would be counted";
  const auto open_bytes = [] {
    std::size_t bytes = 0;
    for (const KernelMapping& mapping : kernel_mappings()) {
      if (mapping.has_flag("wr") && !mapping.has_flag("dd")) bytes += mapping.end - mapping.begin;
    }
    return bytes;
  };
  const std::size_t before = open_bytes();
  const std::size_t data_before = process_status("VmData");
  ExactHeap heap{options("--max-heap=8g")};
  EXPECT_LT(open_bytes(), before + 4 * mib);
  EXPECT_LT(process_status("VmData"), data_before + 4 * kib);

  heap.visit([] { keep_alive(make_array<char>(1024 * mib)); });
  EXPECT_GT(open_bytes(), before + 1024 * mib);
  heap.trim();
  EXPECT_LT(open_bytes(), before + 64 * mib);  // Mostly the stacks of threads.
}

}  // namespace
}  // namespace tenure::test
