// Statistics, thread-local areas, the census, paths, and the checking modes.
#include <algorithm>
#include <cstring>
#include <memory>

#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {

// Outside the unnamed namespace, which compilers spell differently in a type's name.
struct HalfListed {
  HalfListed() = default;  // An aggregate's slots are found without a list.

  Ref<Node> listed;
  Ref<Node> forgotten;
  static constexpr auto references = fields(&HalfListed::listed);
  static constexpr bool movable = false;  // So that it grows old even where nothing can be copied.
};

namespace {

TENURE_COLLECTOR_SUITE(Counters);

TEST_P(Counters, FollowWhatTheProgramAndTheCollectorDo) {
  Heap heap{options()};
  const Statistics fresh = heap.statistics();
  EXPECT_EQ(fresh.collections + fresh.pause_count + fresh.allocated_bytes, 0);
  EXPECT_EQ(fresh.max_heap_bytes, 16 * mib);

  const Root list{make_list(2 * mib / node_bytes)};
  for (int age = 0; age < 20; ++age) heap.collect_young();
  make_garbage(30 * mib);
  heap.collect();
  heap.finish_collection();
  const Statistics now = heap.statistics();
  EXPECT_GE(now.young_collections + now.mixed_collections, 20);
  EXPECT_GE(now.full_collections, 1);
  EXPECT_EQ(now.collections, now.young_collections + now.mixed_collections + now.old_collections +
                                 now.full_collections);
  EXPECT_GE(now.pause_count, now.collections);
  EXPECT_GT(now.p99_pause_ns, 0);
  EXPECT_LE(now.p99_pause_ns, now.max_pause_ns + now.max_pause_ns / 100);
  EXPECT_LT(now.max_pause_ns, now.total_pause_ns);
  EXPECT_GT(now.gc_cpu_ns, 0);
  EXPECT_NEAR(now.allocated_bytes, 33 * mib, 1.1 * mib);
  EXPECT_GE(now.promoted_bytes, mib);
  EXPECT_NEAR(now.used_bytes, 3 * mib, 1.1 * mib);
  EXPECT_LE(now.used_bytes, now.committed_bytes);
  EXPECT_LE(now.capacity_bytes, now.max_heap_bytes);
  EXPECT_GE(now.numa_nodes, 1);
}

TEST_P(Counters, OnlyTheConcurrentCollectorRelocates) {
  ExactHeap heap{options()};
  const Root node = heap.visit([] { return Root{make_lone_node(0)}; });
  heap.collect();
  EXPECT_EQ(heap.relocated_bytes() != 0, collector() == "concurrent");
}

class Areas : public EveryCollector {
 protected:
  static void allocate(std::size_t bytes) { keep_alive(make_array<char>(bytes - 16)); }

  /// Refills, bytes wasted, objects outside an area, and their bytes.
  using Counts = std::array<std::uint64_t, 4>;

  [[nodiscard]] Counts counts() const {
    const Statistics now = heap_.statistics();
    return {now.area_refills, now.area_wasted_bytes, now.outside_allocations, now.outside_bytes};
  }

  Heap heap_{options("--heap=64m --area-min=2k --area-preferred=8k --area-waste-limit=1k")};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Areas);

TEST_P(Areas, AnObjectThatFitsUsesTheAreaToItsLastByte) {
  allocate(kib);
  allocate(7 * kib);
  EXPECT_EQ(counts(), (Counts{1, 0, 0, 0}));
  allocate(16);
  EXPECT_EQ(counts(), (Counts{2, 0, 0, 0}));
}

TEST_P(Areas, ARestAboveTheWasteLimitIsKept) {
  allocate(7 * kib - 8);
  allocate(2 * kib);
  EXPECT_EQ(counts(), (Counts{1, 0, 1, 2 * kib}));
  allocate(kib + 8);
  EXPECT_EQ(counts(), (Counts{1, 0, 1, 2 * kib}));
  heap_.verify();
}

TEST_P(Areas, ARestAtTheWasteLimitIsDropped) {
  allocate(7 * kib);
  allocate(kib + 8);
  EXPECT_EQ(counts(), (Counts{2, kib, 0, 0}));
  heap_.verify();
}

TEST_P(Areas, AnObjectTooBigForAnAreaGoesOutside) {
  allocate(8 * kib);
  allocate(8 * kib + 8);
  allocate(mib);
  EXPECT_EQ(counts(), (Counts{1, 0, 2, 8 * kib + 8 + mib}));
}

TEST_P(Areas, OnlyAnUnsetPreferredSizeGrowsWithTheAllocationRate) {
  make_garbage(32 * mib);
  EXPECT_GE(heap_.statistics().area_refills, 32 * mib / (8 * kib));
  const Heap adaptive{options("--heap=64m")};
  allocate(16 * kib);
  EXPECT_EQ(adaptive.statistics().area_refills, 1);
  make_garbage(64 * mib);
  EXPECT_LT(adaptive.statistics().area_refills, 64 * mib / (16 * kib) / 2);
}

TENURE_COLLECTOR_SUITE(Questions);

TEST_P(Questions, TheCensusCountsOnlyReachableObjectsLargestFirst) {
  ExactHeap heap{options()};
  Root<Node> list;
  Root<Array<double>> numbers;
  heap.visit([&] {
    list = make_list(1'000);
    numbers = make_array<double>(50'000);
    make_list(500);
    make<long>();
  });
  const std::vector<CensusRow> rows = heap.census();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_STREQ(rows[0].type_name, "tenure::Array<double>");
  EXPECT_EQ(rows[0].objects, 1);
  EXPECT_EQ(rows[0].bytes, 16 + 8 * 50'000);
  EXPECT_STREQ(rows[1].type_name, "tenure::test::Node");
  EXPECT_EQ(rows[1].objects, 1'000);
  EXPECT_EQ(rows[1].bytes, 1'000 * node_bytes);
}

TEST_P(Questions, APathIsTheShortestAndGivesEachSlot) {
  Heap heap{options()};
  const Root table{make_array<Ref<Node>>(4)};
  Node* goal = make<Node>();
  (*table)[0] = make<Node>(make<Node>(make<Node>(goal)));
  (*table)[3] = make<Node>(goal);
  heap.collect();
  const std::vector<PathStep> path = heap.path_to(goal);
  ASSERT_EQ(path.size(), 3);
  EXPECT_STREQ(path[0].root_kind, "root");
  EXPECT_CONTAINS(path[0].type_name, "Array");
  EXPECT_EQ(path[1].root_kind, nullptr);
  EXPECT_EQ(path[1].slot_offset, 8 + 3 * 8);
  EXPECT_STREQ(path[2].type_name, "tenure::test::Node");
  EXPECT_EQ(path[2].slot_offset, 0);
}

TEST_P(Questions, APathNamesTheKindOfRoot) {
  Heap heap{options()};
  const auto holder_of = [&](const Node* node) { return heap.path_to(node).at(0).root_kind; };
  Node* node = make<Node>();
  EXPECT_STREQ(holder_of(node), "stack");
  const auto word = std::make_unique<Node*>(node);
  {
    const RootRange range{heap, word.get(), sizeof *word};
    EXPECT_STREQ(holder_of(node), "root range");
  }
  {
    const RootCallback callback{heap, [&](RootVisitor visitor) { visitor.visit(*word); }};
    EXPECT_STREQ(holder_of(node), "root callback");
  }
  pin(node);
  EXPECT_STREQ(holder_of(node), "pin");
}

/// Each test breaks one of the heap's rules, and expects both forms of the verifier to say which.
class PlantedFault : public EveryCollector {
 protected:
  template <class Plant>
  static void expect_found(Plant plant, const char* fault) {
    const auto with_fault = [&](const char* mode, auto then) {
      ExactHeap heap{options(mode)};
      Root<HalfListed> holder;
      heap.visit([&] { holder = make<HalfListed>(); });
      shake(heap);
      heap.collect_young();  // Ends the remembering of an object that a stack held.
      heap.verify();
      plant(heap, holder);
      then(heap);
    };
    EXPECT_DEATH(with_fault("--heap=16m --verify", [](Heap& heap) { heap.collect_young(); }),
                 fault);
    with_fault("--heap=16m", [&](Heap& heap) {
      EXPECT_CONTAINS(message_of<UsageError>([&] { heap.verify(); }), fault);
    });
  }

  static void copy_bits(Ref<Node>& to, const void* from) {
    std::memcpy(static_cast<void*>(&to), from, sizeof to);
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(PlantedFault);

TEST_P(PlantedFault, AMissingRoot) {
  expect_found(
      [](ExactHeap& heap, const Root<HalfListed>& holder) {
        Node* unrooted = heap.visit([] { return make_lone_node(1); });
        heap.collect();
        heap.visit([&] { holder->listed = unrooted; });
      },
      "offset 0 of tenure::test::HalfListed does not point into a live object");
}

TEST_P(PlantedFault, AMissingReferencesEntry) {
  expect_found(
      [](ExactHeap& heap, const Root<HalfListed>& holder) {
        heap.visit([&] { holder->forgotten = make<Node>(); });
      },
      "offset 8 of tenure::test::HalfListed holds a reference, but the type does not list it");
}

TEST_P(PlantedFault, ASlotWrittenByMemcpy) {
  expect_found(
      [](ExactHeap& heap, const Root<HalfListed>& holder) {
        heap.visit([&] { copy_bits(holder->listed, &make<Node>(make<Node>())->next); });
      },
      "offset 0 of tenure::test::HalfListed was written without the barrier");
}

TEST_P(PlantedFault, APlainPointerInASlot) {
  expect_found(
      [](ExactHeap& heap, const Root<HalfListed>& holder) {
        const Node* node = heap.visit([] { return make<Node>(); });
        heap.visit([&] { copy_bits(holder->listed, &node); });
      },
      "offset 0 of tenure::test::HalfListed holds bits that no store made");
}

TEST_P(PlantedFault, APointerBeyondAnObjectInASlot) {
  expect_found(
      [](ExactHeap& heap, const Root<HalfListed>& holder) {
        heap.visit([&] { holder->listed = make<Node>() + 2; });
      },
      "offset 0 of tenure::test::HalfListed does not point into a live object");
}

TENURE_COLLECTOR_SUITE(CheckingModes);

TEST_P(CheckingModes, PoisonStopsTheFirstUseOfAnUnrootedObject) {
  const auto use_after_collection = [] {
    ExactHeap heap{options("--heap=16m --poison")};
    Node* unrooted = heap.visit([] { return make_list(2); });
    heap.collect();
    heap.visit([&] { keep_alive(unrooted->next.get()); });
  };
  EXPECT_DEATH(use_after_collection(), "dead object|use-after-poison");
}

TEST_P(CheckingModes, CollectEveryForcesCollections) {
  Heap heap{options("--heap=16m --collect-every=10 --verify --poison")};
  const Node* list = make_list(1'000);
  heap.finish_collection();
  EXPECT_TRUE(is_intact_list(list, 1'000));
  EXPECT_GE(heap.statistics().pause_count, 2);
  if (collector() != "concurrent") {  // Its forced cycles run beside the program, and may merge.
    EXPECT_GE(heap.statistics().collections, 100);
  }
}

TEST_P(CheckingModes, AListSurvivesAFailedCopyAtEachOfItsNodes) {
  for (int period = 1; period <= 8; ++period) {
    ExactHeap heap{
        options("--heap=8m --verify --poison --fail-copy-every=" + std::to_string(period))};
    Root<Node> list;
    heap.visit([&] {
      for (long value = 0; value < 8; ++value) {
        list = make<Node>(list.get(), value);
        make_garbage(64 * kib);
      }
    });
    shake(heap);
    EXPECT_TRUE(heap.visit([&] { return is_intact_list(list, 8); }));
  }
}

}  // namespace
}  // namespace tenure::test
