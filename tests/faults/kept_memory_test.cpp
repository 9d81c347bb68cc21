// The system refuses to take memory back, or to give a collection more.
#include <algorithm>
#include <climits>

#include "faults/refusals.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(StubbornSystem);

TEST_P(StubbornSystem, MemoryThatWasNotTakenBackStaysCommittedAndIsZeroedForNewObjects) {
  for (const std::size_t bytes : {10 * kib, 10 * mib}) {
    ExactHeap heap{options("--max-heap=64m")};
    const Refusal refusal{Resource::advice, 0, LONG_MAX};
    for (int round = 0; round < 2; ++round) {
      heap.visit([&] {
        for (std::size_t made = 0; made < 10 * mib; made += bytes) {
          Array<char>& array = *make_array<char>(bytes);
          ASSERT_EQ(std::ranges::count(array, 0), bytes);
          std::ranges::fill(array, 1);
        }
      });
      heap.trim();
      EXPECT_GE(heap.statistics().committed_bytes, 4 * mib);
    }
  }
}

// The array is cut into more tasks than the pool starts with room for. A second worker could
// take them as fast as they come, and then the pool would not have to grow.
TEST_P(StubbornSystem, ATraceFinishesThoughItsPoolCannotGrow) {
  constexpr std::size_t length = 20 * mib;
  Heap heap{options("--max-heap=256m --parallel-workers=1 --concurrent-workers=1")};
  const Root<Array<Ref<Node>>> array = make_array<Ref<Node>>(length);
  for (std::size_t index = 0; index < length; index += 4 * mib) {
    Node* node = make<Node>(nullptr, static_cast<long>(index));
    (*array)[index] = node;
  }
  heap.finish_collection();
  const Refusal refusal{Resource::commit, 0, LONG_MAX};
  heap.collect();
  EXPECT_TRUE(refusal.has_happened());
  make_garbage(mib);
  for (std::size_t index = 0; index < length; index += 4 * mib) {
    EXPECT_EQ((*array)[index]->value, index);
  }
}

}  // namespace
}  // namespace tenure::test
