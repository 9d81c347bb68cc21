// Bad input, full heaps, and the heap's size.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <functional>
#include <optional>

#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(BadInput);

TEST_P(BadInput, ABadOptionIsNamedWithWhatItAllows) {
  const auto refusal = [](const char* text) {
    return message_of<OptionError>([&] { const Heap heap{options(text)}; });
  };
  EXPECT_CONTAINS(refusal("--heep=16m"), "--heep");
  EXPECT_CONTAINS(refusal("--heap=lots"), "--heap");
  EXPECT_CONTAINS(refusal("--heap=1m"), "2 MiB");
  EXPECT_CONTAINS(refusal("--collector=boehm"), "regional");
  EXPECT_CONTAINS(refusal("--min-heap=32m --max-heap=16m"), "--min-heap");
  EXPECT_CONTAINS(refusal("--heap=16m --nursery=16m"), "--nursery");
  EXPECT_CONTAINS(refusal("--area-min=8k --area-preferred=4k"), "--area-preferred");
  EXPECT_CONTAINS(refusal("--area-waste-limit=8k --area-min=4k"), "--area-waste-limit");
  EXPECT_EQ(tenure_current_heap(), nullptr);
}

TEST_P(BadInput, AnImpossibleAllocationFailsWithoutCollecting) {
  const Heap heap{options()};
  // The last three overflow, to nothing or to a size that would fit.
  for (const std::size_t length :
       {2 * mib + 1, SIZE_MAX / 16, SIZE_MAX / 8, SIZE_MAX / 8 + 2, SIZE_MAX}) {
    EXPECT_CONTAINS(message_of<std::bad_alloc>([&] { make_array<long>(length); }),
                    std::to_string(length).c_str());
    EXPECT_THROW(make_array<Slot>(length), OutOfMemory);
  }
  EXPECT_THROW((make<std::array<char, 32 * mib>>()), OutOfMemory);
  EXPECT_EQ(heap.statistics().collections, 0);
  EXPECT_TRUE(is_intact_list(make_list(10), 10));
}

class Exhaustion : public EveryCollector {
 protected:
  static constexpr std::size_t heap_bytes = scaled(32, 2) * mib;

  struct Link {
    std::size_t length;
    tenure_slot next;
  };

  /// Fills the heap twice with a list of objects of one size, dropping the list in between.
  void check(std::size_t object_bytes, bool immovable, const std::string& sizing = "--heap=") {
    SCOPED_TRACE(object_bytes);
    constexpr std::size_t next_offset = offsetof(Link, next);
    tenure_type_spec spec{};
    spec.name = "Link";
    spec.size = sizeof(Link);
    spec.slot_offsets = &next_offset;
    spec.slot_count = 1;
    spec.element_size = 1;
    spec.immovable = immovable;
    const tenure_type* type = tenure_define_type(&spec);
    ExactHeap heap{options(sizing + std::to_string(heap_bytes))};
    for (int life = 0; life < 2; ++life) {
      heap.visit([&] { fill(heap, type, object_bytes); });
      heap.collect();  // With no stack in view, for a stale word would keep much of the list.
    }
  }

 private:
  static void fill(Heap& heap, const tenure_type* type, std::size_t object_bytes) {
    const Statistics before = heap.statistics();
    const std::size_t length = object_bytes - 8 - sizeof(Link);
    Link* head = nullptr;
    std::size_t count = 0;
    for (; auto* link = static_cast<Link*>(tenure_make_array(type, length)); ++count) {
      tenure_store(&link->next, std::exchange(head, link));
    }
    EXPECT_EQ(tenure_last_status(), TENURE_OUT_OF_MEMORY);
    EXPECT_GE(count * object_bytes, heap_bytes / 10 * 8);
    EXPECT_LE(count * object_bytes, heap_bytes);
    const Statistics after = heap.statistics();
    EXPECT_GT(after.full_collections, before.full_collections);
    EXPECT_LT(after.collections - before.collections, 200);
    for (; head != nullptr; --count) head = static_cast<Link*>(tenure_load(&head->next));
    EXPECT_EQ(count, 0);
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Exhaustion);

// Among the sizes are those that pack worst into a page.
TEST_P(Exhaustion, SmallObjectsFillFourFifthsOfTheHeap) {
  for (const std::size_t bytes : {std::size_t{48}, 3 * kib, 29 * kib, 32 * kib})
    check(bytes, false);
}

TEST_P(Exhaustion, MediumObjectsFillFourFifthsOfTheHeap) {
  for (const std::size_t bytes : {33 * kib, 129 * kib, 210 * kib, 256 * kib}) check(bytes, false);
}

TEST_P(Exhaustion, LargeObjectsFillFourFifthsOfTheHeap) {
  for (const std::size_t bytes : {257 * kib, 513 * kib, mib + 8, 3 * mib}) check(bytes, false);
}

TEST_P(Exhaustion, ImmovableObjectsFillFourFifthsOfTheHeap) {
  for (const std::size_t bytes : {std::size_t{136}, kib + 8, 17 * kib, 33 * kib, 129 * kib})
    check(bytes, true);
}

TEST_P(Exhaustion, AGrowingHeapReachesItsMaximumFirst) {
  check(kib, false, "--min-heap=2m --max-heap=");
}

/// Keeps every `stride`th array, until the heap is full. Returns the bytes kept.
std::size_t hoard(std::vector<ValueRoot>& kept, std::size_t object_bytes, std::size_t stride = 1) {
  const std::size_t before = kept.size();
  try {
    for (std::size_t count = 0;; ++count) {
      Array<char>* array = make_array<char>(object_bytes - 16);
      if (count % stride == 0) kept.emplace_back(array);
    }
  } catch (const OutOfMemory&) {
    return (kept.size() - before) * object_bytes;
  }
}

TEST_P(Exhaustion, AProgramCatchesItDropsDataAndGoesOn) {
  const Heap heap{options()};
  std::vector<ValueRoot> kept;
  hoard(kept, kib);
  EXPECT_CONTAINS(message_of<std::bad_alloc>([] { make_array<char>(4 * mib); }), "out of memory");
  // Every page is left half full, so only compaction makes room for something large.
  for (std::size_t index = 0; index < kept.size(); index += 2) kept[index] = Value{};
  EXPECT_NO_THROW(make_array<char>(4 * mib));
  EXPECT_NO_THROW(make_garbage(64 * mib));
}

TEST_P(Exhaustion, GarbageAmongTheLiveDoesNotBringItEarlyOrLoop) {
  const Heap heap{options()};
  std::vector<ValueRoot> kept;
  EXPECT_GE(hoard(kept, kib, 4), 16 * mib / 10 * 8);
  EXPECT_LT(heap.statistics().collections, 400);
}

TEST_P(Exhaustion, GapsBetweenPinnedObjectsCostNoCollectionEach) {
  Heap heap{options("--heap=4m")};
  std::vector<ValueRoot> kept;
  for (std::size_t count = 1; count <= 4 * kib; ++count) {
    Array<char>* array = make_array<char>(kib - 16);
    if (count % 4 != 0) pin(kept.emplace_back(array).get().as<Array<char>>());
    // Each page is left old, and a quarter empty.
    for (int age = 0; age < 4 && count % 256 == 0; ++age) heap.collect();
  }
  const std::uint64_t before = heap.statistics().collections;
  for (int count = 0; count < 1000; ++count) keep_alive(make_array<char>(kib - 16));
  EXPECT_LT(heap.statistics().collections - before, 50);
}

TEST_P(Exhaustion, EachFailureCostsOnlyAFewCollections) {
  const Heap heap{options("--heap=4m")};
  std::vector<ValueRoot> kept;
  hoard(kept, kib);
  const std::uint64_t before = heap.statistics().collections;
  for (int attempt = 0; attempt < 10; ++attempt) EXPECT_THROW(make_array<char>(mib), OutOfMemory);
  EXPECT_LE(heap.statistics().collections - before, 10 * 5);
}

TEST_P(Exhaustion, ThreadsThatFillTheHeapTogetherEachFailAndRecover) {
  Heap heap{options()};
  std::vector<std::vector<ValueRoot>> kept(4);
  std::atomic<std::size_t> kept_bytes = 0;
  run_on_threads(heap, kept.size(),
                 [&](std::size_t index) { kept_bytes += hoard(kept[index], kib); });
  EXPECT_GE(kept_bytes, 16 * mib / 10 * 8);
  kept.clear();
  run_on_threads(heap, 4, [](std::size_t) { EXPECT_NO_THROW(make_garbage(16 * mib)); });
}

TEST_P(Exhaustion, ThreadsThatMakeOnlyGarbageNeverSeeIt) {
  Heap heap{options("--heap=8m")};
  const Root live{make_list(4 * mib / node_bytes)};
  run_on_threads(heap, 8, [](std::size_t index) {
    for (int count = 0; count < scaled(400); ++count) {
      ASSERT_NO_THROW(make_garbage(32 * kib));
      ASSERT_NO_THROW(make_array<char>(index == 0 ? 300 * kib : index * 8 * kib));
    }
  });
}

TEST_P(Exhaustion, OneThreadsFailuresAreNotAnothers) {
  ExactHeap heap{options()};
  const Root kept = heap.visit([] { return Root{make_array<char>(8 * mib)}; });
  std::atomic<bool> is_done = false;
  run_on_threads(heap, 3, [&](std::size_t thread) {
    if (thread == 0) {
      for (int round = 0; round < scaled(100); ++round) EXPECT_NO_THROW(make_list(20'000));
      is_done = true;
    }
    while (!is_done && thread == 1) EXPECT_THROW(make_array<char>(10 * mib), OutOfMemory);
    while (!is_done && thread == 2) heap.collect_young();
  });
}

TEST_P(Exhaustion, TheSmallestHeapServesEveryKindOfObject) {
  Heap heap{options("--heap=2m")};
  const Root live{make_list(10'000)};
  for (int round = 0; round < 50; ++round) {
    make_garbage(256 * kib);
    make_array<char>(40 * kib);
    make_array<Slot>(40 * kib);
    make<std::string>("immovable");
    heap.run_finalizers();
  }
  EXPECT_TRUE(is_intact_list(live, 10'000));
}

void run_with_stack(std::size_t bytes, std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::max<std::size_t>(bytes, PTHREAD_STACK_MIN)),
            0);
  pthread_t thread{};
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TENURE_COLLECTOR_SUITE(Footprint);

// A pause would have to wait for a running thread's page fault.
TEST_P(Footprint, WithNoCpuToSpareNewMemoryIsStillTouchedAheadOfUse) {
  if (under_emulator) GTEST_SKIP() << "the emulator ignores the request to touch memory";
  const Heap heap{options("--heap=256m --nursery=128m --cpus=1")};
  const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
  for (std::size_t kib = 0; kib < 20 * 1024; ++kib) {
    const auto newest = reinterpret_cast<std::uintptr_t>(make_array<char>(1000));
    if (kib < 16 * 1024) continue;
    unsigned char is_resident = 0;
    void* ahead = reinterpret_cast<void*>((newest + 2 * mib) / page_bytes * page_bytes);
    ASSERT_EQ(mincore(ahead, page_bytes, &is_resident), 0);
    ASSERT_EQ(is_resident & 1, 1) << "after " << kib << " KiB";
  }
}

TEST_P(Footprint, ALongListInANearlyFullHeapNeedsNoStackAndLittleMemory) {
  constexpr long length = scaled(10'000'000, 20);
  constexpr std::size_t heap_bytes = length * node_bytes / 8 * 10;
  const ResidentGrowth growth;
  run_with_stack(64 * kib, [] {
    Heap heap{options("--heap=" + std::to_string(heap_bytes))};
    const Node* list = make_list(length);
    make_garbage(heap_bytes / 2);
    heap.collect();
    EXPECT_TRUE(is_intact_list(list, length));
  });
  if (!is_instrumented) {
    EXPECT_LT(growth.peak_bytes(), heap_bytes + heap_bytes / 10);
  }
}

class Shrinking : public EveryCollector {
 protected:
  struct Cell {
    Ref<Cell> next;
    std::array<std::size_t, 6> data{};
    static constexpr auto references = fields(&Cell::next);
  };

  static constexpr std::size_t built_bytes = scaled(1024, 16) * mib;
  static constexpr std::size_t cell_count = built_bytes / 64 / 100 * 100;

  /// Builds `built_bytes` of cells, and keeps every hundredth.
  void build_and_thin(const std::string& uncommit_delay) {
    heap_.emplace(options("--min-heap=2m --max-heap=2g --uncommit-delay=" + uncommit_delay));
    heap_->visit([&] {
      Cell* head = nullptr;
      for (std::size_t index = 0; index < cell_count; ++index) {
        head = make<Cell>(head);
        head->data[0] = index;
      }
      peak_bytes_ = footprint();
      for (Cell* kept = kept_ = head; kept != nullptr; kept = kept->next) {
        Cell* next = kept;
        for (int step = 0; step < 100; ++step) next = next->next;
        kept->next = next;
      }
    });
    EXPECT_GE(peak_bytes_, built_bytes / 100 * 99);
  }

  [[nodiscard]] bool has_shrunk() const { return footprint() < peak_bytes_ / 10; }

  void TearDown() override {
    heap_->visit([&] {
      std::size_t expected = cell_count;
      for (const Cell* cell = kept_; cell != nullptr; cell = cell->next, expected -= 100) {
        ASSERT_EQ(cell->data[0], expected - 1);
      }
      EXPECT_EQ(expected, 0);
    });
  }

  std::optional<ExactHeap> heap_;

 private:
  // An instrumented process holds much that is not the heap's to give back.
  [[nodiscard]] std::size_t footprint() const {
    return is_instrumented ? heap_->statistics().committed_bytes : resident_bytes();
  }

  Root<Cell> kept_;
  std::size_t peak_bytes_ = 0;
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Shrinking);

TEST_P(Shrinking, TrimGivesMemoryBackAtOnce) {
  build_and_thin("1h");
  EXPECT_FALSE(has_shrunk());
  heap_->trim();
  EXPECT_TRUE(has_shrunk());
}

TEST_P(Shrinking, AnIdleHeapGivesMemoryBack) {
  build_and_thin("200ms");
  if (collector() == "serial") {  // It has no thread, so its next collection does the work.
    std::this_thread::sleep_for(std::chrono::milliseconds{300});
    heap_->collect();
  }
  EXPECT_TRUE(eventually([&] { return has_shrunk(); }));
}

}  // namespace
}  // namespace tenure::test
