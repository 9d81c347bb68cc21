// Objects that need more than 8 bytes of alignment, of every size, among others and through moves.
#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <tenure/tenure.h>

#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {
namespace aligned {

template <std::size_t alignment, std::size_t bytes = 8>
struct alignas(alignment) Box {
  Ref<Node> node;
  std::array<char, bytes> data{};
  static constexpr auto references = fields(&Box::node);
};

struct alignas(64) Owner {
  Ref<Node> node;
  std::string text = "owned";
  static constexpr auto references = fields(&Owner::node);
};

struct alignas(16) Lanes {
  long first;
};

// Out of line, or the compiler would answer from the pointer's type.
[[gnu::noinline]] std::size_t misalignment(Disguised address, std::size_t alignment) {
  const volatile std::uintptr_t bits = ~static_cast<std::uintptr_t>(address);
  return bits % alignment;
}

/// A kind of object whose first member is a slot.
struct Kind {
  std::size_t alignment;
  void* (*make)(Node*);
};

template <class T>
constexpr Kind kind{alignof(T), [](Node* node) -> void* { return make<T>(node); }};

}  // namespace aligned

class Alignment : public EveryCollector {
 protected:
  /// Makes the kinds in a mixed order, and thins them out between collections. Says how many moves
  /// it saw.
  static long keep_mixed(const std::vector<aligned::Kind>& kinds, std::size_t count,
                         const char* more = "--heap=32m --poison") {
    ExactHeap heap{options(more)};
    const Root all = heap.visit([&] { return Root{make_array<Ref<void>>(count)}; });
    std::vector<Disguised> seen_at(count);
    long moves = 0;
    const auto scatter = [](std::size_t number) { return number * 0x9e37'79b9 >> 13; };
    for (std::size_t round = 0; round < 8; ++round) {
      heap.visit([&] {
        for (std::size_t index = 0; index < count; ++index) {
          const aligned::Kind& kind = kinds[scatter(index) % kinds.size()];
          void* object = (*all)[index];
          if (object == nullptr) {
            make_garbage(round % 2 * 256);
            object = kind.make(make<Node>(nullptr, static_cast<long>(index)));
            if (index % 5 == 0) static_cast<void>(identity_hash(object));
          } else if (disguise(object) != seen_at[index]) {
            ++moves;
          }
          seen_at[index] = disguise(object);
          ASSERT_EQ(aligned::misalignment(seen_at[index], kind.alignment), 0U);
          ASSERT_EQ((*static_cast<Ref<Node>*>(object))->value, static_cast<long>(index));
          (*all)[index] = scatter(index * (round + 2)) % 3 == 0 ? object : nullptr;
        }
      });
      round % 4 == 0 ? heap.collect_young() : heap.collect();
      heap.verify();
      heap.run_finalizers();
    }
    return moves;
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Alignment);

TEST_P(Alignment, HoldsWhileSmallObjectsMove) {
  using namespace aligned;
  const std::vector kinds{kind<Box<8>>,  kind<Box<8, 16>>, kind<Box<16>>,
                          kind<Box<32>>, kind<Box<64>>,    kind<Box<64, 700>>};
  EXPECT_GT(keep_mixed(kinds, 12'000), 3000);
  EXPECT_GT(keep_mixed(kinds, 3000, "--heap=32m --fail-copy-every=3"), 500);
}

TEST_P(Alignment, HoldsAtTheEdgesOfEverySize) {
  using namespace aligned;
  EXPECT_GT(keep_mixed({kind<Box<16, 32 * kib - 24>>, kind<Box<64, 32 * kib - 8>>,
                        kind<Box<8, 40 * kib>>, kind<Box<16, 256 * kib - 24>>,
                        kind<Box<64, 256 * kib - 72>>, kind<Box<64, 512 * kib - 72>>},
                       60),
            0);
}

TEST_P(Alignment, HoldsForTypesWithDestructors) {
  EXPECT_EQ(keep_mixed({aligned::kind<aligned::Owner>}, 5000), 0);
}

TEST_P(Alignment, HoldsForElements) {
  ExactHeap heap{options("--heap=16m --poison")};
  const Root vector = heap.visit([] { return Root{make<Vector<aligned::Lanes>>()}; });
  const Root map = heap.visit([] { return Root{make<HashMap<long, aligned::Lanes>>()}; });
  const Root array = heap.visit([] {
    make_garbage(kib + 8);
    auto* made = make_array<long double>(5);
    std::ranges::fill(*made, 2.5L);
    return Root{clone(made)};
  });
  for (long size = 1; size <= 1 << 14; size *= 4) {
    heap.visit([&] {
      vector->resize(size, {size});
      (*map)[size] = {size};
    });
    heap.collect();
    heap.visit([&] {
      EXPECT_EQ(aligned::misalignment(disguise(vector->data()), alignof(aligned::Lanes)), 0U);
      EXPECT_EQ(aligned::misalignment(disguise(&(*map)[1]), alignof(aligned::Lanes)), 0U);
      EXPECT_EQ(vector->front().first, 1);
      EXPECT_EQ(vector->back().first, size);
      EXPECT_EQ(aligned::misalignment(disguise(array->data()), alignof(long double)), 0U);
      EXPECT_EQ(std::ranges::count(*array, 2.5L), 5);
    });
  }
}

TEST_P(Alignment, HoldsForTypesOfC) {
  static const auto define = [](bool immovable) {
    const std::size_t offset = 0;
    tenure_type_spec spec{};
    spec.size = 8;
    spec.slot_offsets = &offset;
    spec.slot_count = 1;
    spec.alignment = 32;
    spec.immovable = immovable;
    return tenure_define_type(&spec);
  };
  static const std::array types{define(false), define(true)};
  const auto make_either = [](Node* node) {
    void* object = tenure_make(types.at(node->value % 2));
    tenure_store(static_cast<tenure_slot*>(object), node);
    return object;
  };
  EXPECT_GT(keep_mixed({{32, make_either}}, 3000), 300);
}

TEST(AlignmentInC, MustBeAPowerOfTwoUpTo64) {
  for (const std::size_t alignment : {24, 128}) {
    tenure_type_spec spec{};
    spec.alignment = alignment;
    EXPECT_EQ(tenure_define_type(&spec), nullptr);
    EXPECT_EQ(tenure_last_status(), TENURE_INVALID_ARGUMENT);
  }
}

}  // namespace
}  // namespace tenure::test
