// A random graph whose edges lead to any byte of objects of every size, alignment and mobility.
#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include <tenure/tenure.h>

#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {
namespace places {

/// The fixed part of every object. Bytes follow it.
struct Vertex {
  std::size_t length;
  std::uint64_t id;
  std::size_t alignment;
  std::uint32_t hash;
  tenure_slot edge;
};

/// What a slot should lead to.
struct Expected {
  std::uint64_t id = 0;
  std::size_t distance = 0;
};

const tenure_type* define_vertex(std::size_t alignment, bool immovable) {
  const std::size_t offset = offsetof(Vertex, edge);
  tenure_type_spec spec{};
  spec.size = sizeof(Vertex);
  spec.slot_offsets = &offset;
  spec.slot_count = 1;
  spec.element_size = 1;
  spec.alignment = alignment;
  spec.immovable = immovable;
  return tenure_define_type(&spec);
}

class Graph {
 public:
  explicit Graph(std::uint64_t seed) : random_{seed} {}

  /// Replaces one entry with a new vertex, or with another place in a vertex that it can reach.
  void step() {
    const std::size_t from = below(entries);
    Vertex* vertex = follow((*slots_)[from], expected_[from]);
    Vertex* next =
        vertex != nullptr ? follow(tenure_load(&vertex->edge), edges_[vertex->id]) : nullptr;
    if (next == nullptr || below(4) != 0) next = make_vertex(below(2) == 0 ? vertex : nullptr);
    const std::size_t to = below(entries);
    (*slots_)[to] = place_in(next, expected_[to]);
    if (below(8) == 0) next->hash = identity_hash((*slots_)[to]);
  }

 private:
  static constexpr std::size_t entries = 1500;

  std::size_t below(std::size_t bound) { return random_() % bound; }

  char* place_in(Vertex* vertex, Expected& expected) {
    expected = {vertex->id, below(3) == 0 ? 0 : below(sizeof(Vertex) + vertex->length + 1)};
    return reinterpret_cast<char*>(vertex) + expected.distance;
  }

  static Vertex* follow(void* place, Expected expected) {
    if (place == nullptr) return nullptr;
    auto* vertex = reinterpret_cast<Vertex*>(static_cast<char*>(place) - expected.distance);
    EXPECT_EQ(vertex->id, expected.id);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(vertex) % vertex->alignment, 0U);
    EXPECT_TRUE(vertex->hash == 0 || vertex->hash == identity_hash(place));
    return vertex;
  }

  Vertex* make_vertex(Vertex* target) {
    static const std::array types{define_vertex(8, false),  define_vertex(16, false),
                                  define_vertex(32, false), define_vertex(64, false),
                                  define_vertex(8, true),   define_vertex(16, true),
                                  define_vertex(32, true),  define_vertex(64, true)};
    const std::size_t kind = below(2) == 0 ? 0 : below(types.size());
    const std::size_t longest = below(400) == 0 ? 400 * kib : below(8) == 0 ? 2 * kib : 64;
    auto* made =
        static_cast<Vertex*>(detail::check(tenure_make_array(types.at(kind), below(longest))));
    made->id = edges_.size();
    made->alignment = std::size_t{8} << kind % 4;
    edges_.emplace_back();
    if (target != nullptr) tenure_store(&made->edge, place_in(target, edges_.back()));
    return made;
  }

  std::mt19937_64 random_;
  Root<Array<Ref<char>>> slots_ = make_array<Ref<char>>(entries);
  std::array<Expected, entries> expected_{};
  std::vector<Expected> edges_;  // By the id of the vertex that they leave.
};

}  // namespace places

TENURE_COLLECTOR_SUITE(RandomPlaces);

TEST_P(RandomPlaces, KeepTheirObjectsAndTheirDistances) {
  for (const char* more : {"--heap=24m --poison", "--heap=24m --verify --fail-copy-every=50"}) {
    Heap heap{options(more)};
    run_on_threads(heap, 2, [&](std::size_t thread) {
      const auto seed = static_cast<std::size_t>(GTEST_FLAG_GET(random_seed));
      places::Graph graph{2 * seed + thread};
      for (long step = 1; step <= 40'000 && !HasFailure(); ++step) {
        graph.step();
        if (step % 3000 == 0) step % 9000 == 0 ? heap.collect() : heap.collect_young();
      }
    });
    heap.verify();
  }
}

}  // namespace
}  // namespace tenure::test
