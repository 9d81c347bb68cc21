// Shallow copies of objects and arrays.
#include <cstddef>
#include <string>

#include <tenure/tenure.h>

#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {
namespace cloning {

TENURE_COLLECTOR_SUITE(Clones);

struct Labelled : Node {
  char initial = 0;
  Slot label;
  std::array<char, 3> ending{};
  static constexpr auto references = fields(Node::references, &Labelled::label);
};

TEST_P(Clones, HaveTheContentsOfTheWholeObjectAndTheirOwnIdentity) {
  Heap heap{options("--heap=16m --collect-every=1 --verify --poison")};
  auto* const original = make<Labelled>(Node{make_list(3), 7}, 'a', Value::immediate(-5));
  original->ending = {'x', 'y', 'z'};
  const std::uint32_t hash = identity_hash(original);
  const auto* copy = static_cast<Labelled*>(clone<Node>(original));
  EXPECT_NE(copy, original);
  EXPECT_NE(identity_hash(copy), hash);
  EXPECT_EQ(tenure_type_of(copy), tenure_type_of(original));
  EXPECT_EQ(copy->next, original->next);
  EXPECT_EQ(copy->value, 7);
  EXPECT_EQ(copy->initial, 'a');
  EXPECT_EQ(copy->label.get(), Value::immediate(-5));
  EXPECT_EQ(copy->ending, original->ending);
  EXPECT_TRUE(is_intact_list(clone(copy->next), 3));
}

TEST_P(Clones, OfArraysOfEverySizeOutliveTheirOriginals) {
  ExactHeap heap{options("--heap=32m --poison")};
  for (const std::size_t length : {0U, 1U, 33U, 5'000U, 70'001U}) {
    const auto [nodes, bytes] = heap.visit([&] {
      auto* const slots = make_array<Ref<Node>>(length);
      for (long value = 0; Ref<Node> & slot : *slots) slot = make<Node>(nullptr, value++);
      auto* const data = make_array<unsigned char>(length);
      for (std::size_t i = 0; i < length; ++i) (*data)[i] = static_cast<unsigned char>(i % 251);
      return std::pair{Root{clone(slots)}, Root{clone(data)}};
    });
    heap.collect();
    heap.verify();
    const Attach guard{heap};
    ASSERT_EQ(nodes->size(), length);
    ASSERT_EQ(bytes->size(), length);
    for (std::size_t i = 0; i < length; ++i) {
      ASSERT_EQ((*nodes)[i]->value, static_cast<long>(i));
      ASSERT_EQ((*bytes)[i], i % 251);
    }
  }
}

TEST_P(Clones, CoverBothPartsOfAnObjectWithATrailingArray) {
  struct Frame {
    std::size_t length;
    tenure_slot caller;
    long line;
  };
  const Heap heap{options()};
  const std::size_t offset = offsetof(Frame, caller);
  tenure_type_spec spec{};
  spec.size = sizeof(Frame);
  spec.slot_offsets = &offset;
  spec.slot_count = 1;
  spec.element_size = sizeof(tenure_slot);
  spec.elements_are_slots = true;
  auto* const frame = static_cast<Frame*>(tenure_make_array(tenure_define_type(&spec), 5));
  const auto locals = [](Frame* of) { return reinterpret_cast<tenure_slot*>(of + 1); };
  tenure_store(&frame->caller, frame);
  frame->line = 12;
  tenure_fill_slots(locals(frame), 5, tenure_from_immediate(9));

  auto* const copy = static_cast<Frame*>(tenure_clone(frame));
  EXPECT_EQ(copy->length, 5U);
  EXPECT_EQ(tenure_load(&copy->caller), frame);
  EXPECT_EQ(copy->line, 12);
  EXPECT_EQ(tenure_load_value(locals(copy) + 4), tenure_from_immediate(9));
}

TEST_P(Clones, ThatFindNoRoomThrow) {
  const Heap heap{options()};
  const Root half = make_array<char>(9 * mib);
  EXPECT_THROW(static_cast<void>(clone(half)), OutOfMemory);
}

struct Owner {
  Vector<int> numbers;
  static constexpr auto references = fields(&Owner::numbers);
};

TEST(Cloning, RefusesWhatItsBytesDoNotCopy) {
  const Heap heap{"--heap=16m"};
  const auto refusal = [](const void* object) {
    return message_of<UsageError>([&] { static_cast<void>(clone(object)); });
  };
  EXPECT_CONTAINS(refusal(make<std::string>()), "it has a destructor");
  EXPECT_CONTAINS(refusal(make_weak(make<Node>())), "tenure::Weak: it is a weak reference");
  EXPECT_CONTAINS(refusal(make<Owner>()), "Owner: its type forbids copies");
  EXPECT_CONTAINS(refusal(make<Mutex>()), "its type forbids copies");
  EXPECT_CONTAINS(refusal(nullptr), "the pointer is null");
  for (const void* container : std::initializer_list<const void*>{
           tenure_vector_make(), tenure_string_make("a", 1), tenure_map_make(nullptr, nullptr),
           tenure_weak_map_make()}) {
    EXPECT_EQ(tenure_clone(container), nullptr);
    EXPECT_EQ(tenure_last_status(), TENURE_INVALID_ARGUMENT);
  }
}

}  // namespace cloning
}  // namespace
}  // namespace tenure::test
