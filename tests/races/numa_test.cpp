// The NUMA policy on injected topologies. The guest tests ask a real kernel.
#include <atomic>
#include <memory>

#include "races/stepped_heap.hpp"
#include "support/collectors.hpp"
#include "support/process.hpp"
#include "support/topologies.hpp"

namespace tenure::test {
namespace {

using Blob = Array<char>;
using Blobs = Array<Ref<Blob>>;

class NumaHeap {
 public:
  NumaHeap(const std::string& options, gc::NumaFacts facts)
      : heap_{tenure_heap::create(plan_for_this_process(Options::parse(options)),
                                  gc::Topology{std::move(facts)}),
              &tenure_heap_destroy} {}

  [[nodiscard]] tenure_heap* get() const { return heap_.get(); }
  [[nodiscard]] int node_of(const void* object) const {
    return heap_->heap().topology().id_of(heap_->heap().node_of(gc::address_of(object)));
  }

 private:
  std::unique_ptr<tenure_heap, decltype(&tenure_heap_destroy)> heap_;
};

// Half of what it allocates is garbage. One object in ten is medium.
Root<Blobs> make_sparse_blobs(int node) {
  pretended_node = node;
  Blobs* blobs = make_array<Ref<Blob>>(1000);
  for (std::size_t at = 0; at < 2 * blobs->size(); ++at) {
    (*blobs)[at / 2] = make_array<char>(at % 20 < 2 ? 40'000 : 4'000);
  }
  return blobs;
}

// Areas outlast a migration, and stacks pin, so a few objects may be elsewhere.
void expect_nearly_all_on(int node, const NumaHeap& heap, const Root<Blobs>& blobs) {
  std::array<std::size_t, 2> at_home{};
  for (const Blob* blob : *blobs) at_home[blob->size() / 40'000] += heap.node_of(blob) == node;
  EXPECT_GT(at_home[0], 850) << "small objects";
  EXPECT_GT(at_home[1], 90) << "medium objects";
}

TEST(Topology, KeepsOnlyNodesThatAreAllowedHaveMemoryAndAcceptAPolicy) {
  gc::NumaFacts facts = nodes_in_a_row({0, 1, 2, 5, 9});
  facts.nodes[1].allowed = false;
  facts.nodes[3].memory_bytes = 0;
  facts.prefer = [](gc::Range, int id) { return id != 9; };
  const gc::Topology topology{facts};
  ASSERT_EQ(topology.node_count(), 2);
  for (const auto& [runs_on, uses] : {std::pair{0, 0}, {2, 2}, {5, 2}, {9, 2}, {77, 0}}) {
    pretended_node = runs_on;
    EXPECT_EQ(topology.id_of(topology.current_node()), uses);
  }
}

TEST(Topology, IsOneNodeWhereEveryPolicyIsRefused) {
  gc::NumaFacts facts = nodes_in_a_row({0, 1});
  facts.prefer = [](gc::Range, int) { return false; };
  EXPECT_EQ(gc::Topology{facts}.node_count(), 1);
}

TENURE_COLLECTOR_SUITE(Placement);

TEST_P(Placement, ObjectsStartOnTheirThreadsNodeAndCollectionsKeepThemThere) {
  const NumaHeap heap{options("--heap=64m"), nodes_in_a_row({5, 6})};
  const Root first = make_sparse_blobs(5);
  const Root second = make_sparse_blobs(6);
  tenure_collect_young(heap.get());
  tenure_collect(heap.get());
  expect_nearly_all_on(5, heap, first);
  expect_nearly_all_on(6, heap, second);
}

TEST_P(Placement, AFullNodeSpillsToTheNearest) {
  const NumaHeap heap{options("--heap=64m"), nodes_in_a_row({0, 4, 5}, 8 * mib)};
  pretended_node = 5;
  const std::array blobs{make_array<char>(5 * mib), make_array<char>(5 * mib),
                         make_array<char>(5 * mib), make_array<char>(5 * mib)};
  EXPECT_EQ(heap.node_of(blobs[0]), 5);
  EXPECT_EQ(heap.node_of(blobs[1]), 4);
  EXPECT_EQ(heap.node_of(blobs[2]), 0);
  EXPECT_EQ(heap.node_of(blobs[3]), 5) << "with every node full, the kernel decides";
}

TEST_P(Placement, ThreadsThatMigrateAtEveryQueryLoseNothing) {
  gc::NumaFacts facts = nodes_in_a_row({0, 2, 3});
  std::atomic<unsigned> queries{0};
  facts.current_id = [&] { return static_cast<int>(++queries * 2'654'435'761U >> 30); };
  const NumaHeap heap{options("--heap=32m --poison"), facts};
  const Node* list = make_list(100'000);
  for (int round = 0; round < scaled(20, 2); ++round) make_sparse_blobs(0);
  EXPECT_EQ(tenure_verify(heap.get()), TENURE_OK);
  EXPECT_TRUE(is_intact_list(list, 100'000));
}

constexpr const char* stepped = "--collector=concurrent --concurrent-workers=0 --heap=64m";

void run_until_relocating(const NumaHeap& heap) {
  auto& collector = static_cast<gc::ConcurrentCollector&>(heap.get()->collector());
  collector.request(gc::ConcurrentCycle::Kind::major, "Test");
  blocking([&] {
    while (collector.step(gc::never_stop) != gc::ConcurrentCycle::Stage::relocate) continue;
  });
}

TEST(NumaRelocation, RoomThatSlidingMadeGoesOnlyToObjectsOfTheSameNode) {
  const NumaHeap heap{std::string{stepped} + " --relocate-in-place", nodes_in_a_row({5, 6})};
  const Root first = make_sparse_blobs(5);
  const Root second = make_sparse_blobs(6);
  tenure_collect(heap.get());
  EXPECT_GT(tenure_relocated_bytes(heap.get(), 5, 5, TENURE_ANY_NODE), 4 * mib);
  EXPECT_EQ(tenure_relocated_bytes(heap.get(), 5, 6, TENURE_ANY_NODE), 0);
  EXPECT_EQ(tenure_relocated_bytes(heap.get(), 6, 5, TENURE_ANY_NODE), 0);
}

TEST(NumaRelocation, ARemoteWorkerKeepsObjectsOnTheirNode) {
  const NumaHeap heap{stepped, nodes_in_a_row({0, 5})};
  const Root blobs = make_sparse_blobs(5);
  pretended_node = 0;
  tenure_collect(heap.get());
  expect_nearly_all_on(5, heap, blobs);
  EXPECT_GT(tenure_relocated_bytes(heap.get(), 5, 5, 0), 6 * mib);
  EXPECT_EQ(tenure_relocated_bytes(heap.get(), 5, 0, TENURE_ANY_NODE), 0);
}

TEST(NumaRelocation, AMutatorPullsObjectsToItsOwnNode) {
  const NumaHeap heap{stepped, nodes_in_a_row({0, 5})};
  const Root blobs = make_sparse_blobs(5);
  run_until_relocating(heap);
  pretended_node = 0;
  expect_nearly_all_on(0, heap, blobs);
  tenure_finish_collection(heap.get());
  EXPECT_GT(tenure_relocated_bytes(heap.get(), 5, 0, 0), 6 * mib);
}

TEST(NumaRelocation, AWorkerChecksItsNodeBeforeEachClaim) {
  gc::NumaFacts facts = nodes_in_a_row({0, 1});
  bool migrates = false;
  facts.current_id = [&] { return migrates ? pretended_node ^= 1 : pretended_node; };
  const NumaHeap heap{stepped, facts};
  const std::array roots{make_sparse_blobs(0), make_sparse_blobs(1)};
  run_until_relocating(heap);
  migrates = true;
  tenure_finish_collection(heap.get());
  EXPECT_GT(tenure_relocated_bytes(heap.get(), 0, 0, 0), 5 * mib);
  EXPECT_GT(tenure_relocated_bytes(heap.get(), 1, 1, 1), 5 * mib);
}

}  // namespace
}  // namespace tenure::test
