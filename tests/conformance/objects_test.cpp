// Allocation, layouts, slots and identity.
#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <stdexcept>
#include <string>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

// Of slots, for an empty array, a small, a medium and a large one, and both sides of each boundary.
constexpr std::array<std::size_t, 9> lengths{0,      1,      100,    4'094,  4'095,
                                             20'000, 32'766, 32'767, 100'000};

TENURE_COLLECTOR_SUITE(Objects);

TEST_P(Objects, AListHeldByALocalPointerSurvivesCollections) {
  Heap heap{options("--heap=64m --nursery=2m")};
  EXPECT_EQ(heap.collector_name(), collector());
  const long length = scaled(1'000'000L);
  Node* head = nullptr;
  for (long i = 0; i < length; ++i) {
    Node* node = make<Node>();
    node->next = head;
    node->value = i;
    head = node;
  }
  heap.collect();
  EXPECT_TRUE(is_intact_list(head, length));
}

TEST_P(Objects, SurvivorsAmongGarbageMove) {
  ExactHeap heap{options()};
  Root<Node> root;
  const Disguised born_at = heap.visit([&] { return disguise(root = make_lone_node(7)); });
  heap.collect_young();
  heap.collect();
  EXPECT_GT(heap.statistics().copied_bytes, 0);
  heap.visit([&] {
    EXPECT_NE(disguise(root), born_at);
    EXPECT_EQ(root->value, 7);
  });
}

TEST_P(Objects, ArraysAreZeroedEvenInReusedMemory) {
  const Heap heap{options("--heap=4m")};
  for (int round = 0; round < 12; ++round) {
    for (const std::size_t length : lengths) {
      Array<long>& array = *make_array<long>(length);
      ASSERT_EQ(array.size(), length);
      ASSERT_EQ(array.empty(), length == 0);
      ASSERT_EQ(std::ranges::count(array, 0), length);
      std::ranges::fill(array, -1);
    }
  }
  EXPECT_GT(heap.statistics().collections, 0);
}

TEST_P(Objects, ArraysOfEverySizeKeepTheirElements) {
  Heap heap{options("--heap=32m --verify")};
  std::vector<Root<Array<Ref<long>>>> arrays;
  for (const std::size_t length : lengths) {
    Array<Ref<long>>& array = *arrays.emplace_back(make_array<Ref<long>>(length));
    for (std::size_t index = 0; index < length; ++index) array[index] = make<long>(index);
  }
  shake(heap);
  for (const Array<Ref<long>>* array : arrays) {
    for (std::size_t index = 0; index < array->size(); ++index) ASSERT_EQ(*(*array)[index], index);
  }
}

TEST_P(Objects, OddSizesAreAlignedAndKeepTheirLastByte) {
  Heap heap{options()};
  std::vector<Root<Array<char>>> arrays;
  for (char length = 0; length < 40; ++length) {
    std::ranges::fill(*arrays.emplace_back(make_array<char>(length)), length);
    make_garbage(4 * kib);
  }
  shake(heap);
  for (const Array<char>* array : arrays) {
    EXPECT_EQ(Value{array}.bits() % 8, 0);
    EXPECT_EQ(std::ranges::count(*array, static_cast<char>(array->size())), array->size());
  }
}

TEST_P(Objects, EmptyObjectsAreDistinct) {
  struct Empty {};
  Heap heap{options()};
  const Root one{make<Empty>()};
  const Root other{make<Empty>()};
  shake(heap);
  EXPECT_NE(one.get(), other.get());
}

struct Pair {
  Ref<Node> left;
  int tag = 0;
  Slot right;
  static constexpr auto references = fields(&Pair::left, &Pair::right);
};

struct Composite : Node {
  Pair nested;
  Ref<Node> plain_array[2];
  std::array<Pair, 2> pairs;
  static constexpr auto references =
      fields(Node::references, &Composite::nested, &Composite::plain_array, &Composite::pairs);
};

TEST_P(Objects, SlotsAreFoundInBasesMembersAndArrays) {
  ExactHeap heap{options("--heap=16m --poison")};
  Root<Composite> root;
  heap.visit([&] {
    root = make<Composite>();
    root->next = make_lone_node(1);
    root->nested.left = make_lone_node(2);
    root->plain_array[1] = make_lone_node(3);
    root->pairs[1].right = make_lone_node(4);
  });
  shake(heap);
  heap.visit([&] {
    EXPECT_EQ(root->next->value, 1);
    EXPECT_EQ(root->nested.left->value, 2);
    EXPECT_EQ(root->plain_array[1]->value, 3);
    EXPECT_EQ(root->pairs[1].right.get().as<Node>()->value, 4);
  });
}

TEST_P(Objects, PlainDataIsNeitherTracedNorRewritten) {
  ExactHeap heap{options()};
  Root<std::uintptr_t> number;
  Root<Weak<Node>> weak;
  const std::uintptr_t address = heap.visit([&] {
    Node* node = make_lone_node(0);
    weak = make_weak(node);
    return *(number = make<std::uintptr_t>(Value{node}.bits()));
  });
  heap.collect();
  heap.visit([&] {
    EXPECT_EQ(weak->get(), nullptr);
    EXPECT_EQ(*number, address);
  });
}

struct Anchored {
  long value = 5;
  static constexpr bool movable = false;
};

TEST_P(Objects, SomeTypesAndAllLargeObjectsStayInPlace) {
  ExactHeap heap{options()};
  std::vector<std::pair<ValueRoot, Disguised>> kept;
  const auto keep = [&](auto* object) {
    kept.emplace_back(Value{object}, disguise(object));
    make_garbage(512 * kib);
  };
  heap.visit([&] {
    keep(make<std::string>("short"));
    keep(make<Anchored>());
    keep(make_array<char>(300 * kib));
  });
  shake(heap);
  heap.trim();
  heap.visit([&] {
    for (const auto& [root, born_at] : kept) EXPECT_EQ(disguise(root.get().as<void>()), born_at);
    EXPECT_EQ(*kept[0].first.get().as<std::string>(), "short");
    EXPECT_EQ(kept[1].first.get().as<Anchored>()->value, 5);
  });
}

struct SlowlyBuilt {
  explicit SlowlyBuilt(Heap& heap) : early{make_lone_node(1)}, late{after_ageing(heap)} {}

  static Node* after_ageing(Heap& heap) {
    for (int age = 0; age < 20; ++age) heap.collect_young();
    heap.collect();
    heap.collect();
    return make_lone_node(2);
  }

  Ref<Node> early;
  Ref<Node> late;
  static constexpr auto references = fields(&SlowlyBuilt::early, &SlowlyBuilt::late);
};

struct FixedHolder {
  Ref<Node> node;
  static constexpr auto references = fields(&FixedHolder::node);
  static constexpr bool movable = false;
};

TEST_P(Objects, AnObjectBornBetweenOldOnesKeepsAYoungOne) {
  ExactHeap heap{options()};
  std::vector<Root<FixedHolder>> holders(1000);
  heap.visit([&] {
    for (Root<FixedHolder>& holder : holders) holder = make<FixedHolder>();
  });
  for (int age = 0; age < 20; ++age) heap.collect_young();
  heap.visit([&] { holders.back() = make<FixedHolder>(make_lone_node(42)); });
  heap.verify();
  heap.collect_young();
  heap.visit([&] { EXPECT_EQ(holders.back()->node->value, 42); });
}

TEST_P(Objects, AConstructorMayAllocateAndCollect) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  Root<SlowlyBuilt> root;
  heap.visit([&] { root = make<SlowlyBuilt>(heap); });
  shake(heap);
  heap.visit([&] {
    EXPECT_EQ(root->early->value, 1);
    EXPECT_EQ(root->late->value, 2);
  });
}

TEST_P(Objects, AThrowingConstructorLeavesNothingToDestroy) {
  struct Refuses {
    explicit Refuses(int& count) : destroyed{count} { throw std::runtime_error{"refused"}; }
    ~Refuses() { ++destroyed; }
    int& destroyed;
  };
  int destroyed = 0;
  {
    Heap heap{options("--heap=16m --verify")};
    EXPECT_THROW(make<Refuses>(destroyed), std::runtime_error);
    shake(heap);
  }
  EXPECT_EQ(destroyed, 0);
}

TEST_P(Objects, AnIdentityHashSurvivesMoves) {
  ExactHeap heap{options()};
  Root<Node> root;
  const Disguised born_at = heap.visit([&] { return disguise(root = make_lone_node(0)); });
  const std::uint32_t hash = heap.visit([&] { return identity_hash(root); });
  heap.collect_young();
  heap.collect();
  heap.visit([&] {
    EXPECT_NE(disguise(root), born_at);
    EXPECT_EQ(identity_hash(root), hash);
  });
}

TEST_P(Objects, IdentityHashesSpreadOverBuckets) {
  const Heap heap{options()};
  std::array<int, 64> low_bits{};
  std::set<std::uint32_t> hashes;
  for (int count = 0; count < 64'000; ++count) {
    const std::uint32_t hash = identity_hash(make<Node>());
    ++low_bits[hash % 64];
    hashes.insert(hash);
  }
  EXPECT_GT(std::ranges::min(low_bits), 750);
  EXPECT_GT(hashes.size(), 63'000);
  EXPECT_FALSE(hashes.contains(0));
}

TENURE_COLLECTOR_SUITE(Slots);

TEST_P(Slots, ARefBehavesAsAPointer) {
  const Heap heap{options()};
  Node* first = make<Node>(nullptr, 1);
  Node* second = make<Node>(first, 2);
  EXPECT_FALSE(first->next);
  EXPECT_TRUE(second->next);
  EXPECT_EQ((*second->next).value, 1);
  first->next = second->next;
  EXPECT_EQ(first->next.get(), first);
  EXPECT_EQ(make<Node>(*second)->next.get(), first);
  second->next = nullptr;
  EXPECT_EQ(second->next.get(), nullptr);

  const Ref<Composite> derived = make<Composite>();
  first->next = derived;
  EXPECT_EQ(first->next.get(), Ref<Node>{derived}.get());
}

TEST_P(Slots, ImmediatesKeepAll63Bits) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max() / 2;
  Heap heap{options("--heap=16m --verify")};
  const auto address = static_cast<std::int64_t>(Value{make_lone_node(0)}.bits());
  const std::array<std::int64_t, 7> numbers{0, 1, -1, most, -most - 1, address / 2, address << 15};
  const Root slots{make_array<Slot>(numbers.size())};
  std::ranges::transform(numbers, slots->begin(), &Value::immediate);
  shake(heap);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const Value value = (*slots)[index];
    EXPECT_TRUE(value.is_immediate() && !value.is_object() && !value.is_null());
    EXPECT_EQ(value.as_immediate(), numbers[index]);
  }
}

// Each way of writing must tell the collector that an old slot now holds a young object.
TEST_P(Slots, EveryKindOfWriteToAnOldSlotKeepsAYoungObject) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  Root<Array<Slot>> old;
  heap.visit([&] {
    old = make_array<Slot>(10);
    for (std::size_t index = 1; index < 10; index += 2) (*old)[index] = Value::immediate(9);
  });
  shake(heap);
  heap.visit([&] {
    for (std::size_t at = 0; at < 2; ++at) {  // Over null, then over an immediate.
      Array<Slot>& young = *make_array<Slot>(1);
      young[0] = make_lone_node(0);
      copy_slots(&(*old)[at], young.data(), 1);
      fill_slots(&(*old)[at + 2], 1, make_lone_node(1));
      Value expected = (*old)[at + 4];
      EXPECT_TRUE((*old)[at + 4].compare_exchange(expected, make_lone_node(2)));
      (*old)[at + 6] = make_lone_node(3);
      (*old)[at + 8] = Value::immediate(1);
      (*old)[at + 8] = make_lone_node(4);
    }
  });
  for (int age = 0; age < 20; ++age) heap.collect_young();
  heap.visit([&] {
    for (std::size_t at = 0; at < 10; ++at) EXPECT_EQ((*old)[at].get().as<Node>()->value, at / 2);
  });
}

TEST_P(Slots, CompareExchangeSeesThroughAMove) {
  ExactHeap heap{options()};
  Root<Node> holder;
  Root<Node> target;
  heap.visit([&] { holder = make<Node>(target = make_lone_node(1)); });
  heap.collect();
  heap.visit([&] {
    Node* expected = holder;
    EXPECT_FALSE(holder->next.compare_exchange(expected, nullptr));
    EXPECT_EQ(expected, target.get());
    EXPECT_TRUE(holder->next.compare_exchange(expected, holder));
    EXPECT_EQ(holder->next.get(), holder.get());
  });
}

TEST_P(Slots, OverlappingCopiesActAsMemmove) {
  Heap heap{options()};
  constexpr std::size_t length = 50'000;
  constexpr std::size_t shift = 3;
  Array<Ref<long>>& array = *make_array<Ref<long>>(length);
  for (std::size_t index = 0; index < length; ++index) array[index] = make<long>(index);
  heap.collect();
  copy_slots(&array[shift], &array[0], length - shift);
  for (std::size_t index = shift; index < length; ++index) ASSERT_EQ(*array[index], index - shift);
  heap.collect();
  copy_slots(&array[0], &array[shift], length - shift);
  copy_slots(&array[0], &array[9], 0);
  for (std::size_t index = 0; index < length - shift; ++index) ASSERT_EQ(*array[index], index);
}

TEST_P(Slots, FillWritesOnlyItsRange) {
  const Heap heap{options()};
  Array<Ref<Node>>& array = *make_array<Ref<Node>>(10'000);
  Node* node = make<Node>();
  fill_slots(&array[1], 9'998, node);
  EXPECT_EQ(std::count(array.begin(), array.end(), node), 9'998);
  EXPECT_FALSE(array[0] || array[9'999]);
}

TEST_P(Slots, YoungWorkFollowsTheStoresAndNotTheSizeOfTheOldArray) {
  constexpr std::size_t length = scaled(25'000'000, 100);
  constexpr std::size_t stores = 100;
  constexpr std::size_t cycles = 20;
  Heap heap{options("--heap=512m")};
  const Root array{make_array<Ref<long>>(length)};
  heap.collect();
  heap.collect();
  heap.collect_young();
  const Statistics before = heap.statistics();
  const auto slot = [&](std::size_t store) -> Ref<long>& {
    return (*array)[store * 1'000'003 % length];
  };
  for (std::size_t store = 0; store < cycles * stores; ++store) {
    slot(store) = make<long>(store);
    if (store % stores == stores - 1) heap.collect_young();
  }
  const Statistics after = heap.statistics();
  EXPECT_EQ(after.full_collections, before.full_collections);
  // A slot is visited again for as long as its target stays young.
  EXPECT_GE(after.remembered_slots - before.remembered_slots, cycles * stores);
  EXPECT_LE(after.remembered_slots - before.remembered_slots, cycles * stores * 17);
  for (std::size_t store = 0; store < cycles * stores; ++store) ASSERT_EQ(*slot(store), store);
}

}  // namespace
}  // namespace tenure::test
