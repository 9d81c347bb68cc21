// Slots, roots and arguments that point at a base, a member, an element or the end of an object.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <vector>

#include <tenure/tenure.h>

#include "heap/stamp.hpp"
#include "races/stepped_heap.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {
namespace inner {

struct Front {
  long length = 1;  // Odd, like a forwarded header.
};
struct Part {
  long id = 0;
};
struct SecondBase : Front, Part {
  Part* part() { return this; }
};
struct UnderVirtual : Part {
  virtual Part* part() { return this; }
};
struct VirtualBase : Front, virtual Part {
  Part* part() { return this; }
};
struct FirstBase : Part, Front {};
struct OnlyBase : Part {
  long more = 0;
};

/// Nothing in its type says that slots will point into it.
template <std::size_t bytes_before>
struct Whole {
  Ref<Node> node = make<Node>(nullptr, 7);
  std::array<char, bytes_before> before{};
  Part member;

  static constexpr auto references = fields(&Whole::node);
  Part* part() { return &member; }
};

struct Staying : Front, Part {
  static constexpr bool movable = false;
  Part* part() { return this; }
};

/// The word before its member is a copy of its own header.
struct Forger {
  std::uint64_t forged = 0;
  Part member;

  static constexpr bool inner_pointers = true;
  Part* part() {
    std::memcpy(&forged, reinterpret_cast<const char*>(this) - sizeof forged, sizeof forged);
    return &member;
  }
};

/// Holds what uninitialized bytes might bring from a stack: parts of a header, before each member.
struct Littered {
  std::uint64_t sizeless = detail::type_of<Node>()->header;
  Part first;
  std::uint32_t number = 40;
  std::uint32_t padding = gc::Stamp::value();
  Part second;

  Part* part() { return &first; }
};
struct LitteredPadding : Littered {
  Part* part() { return &second; }
};

struct Shared {
  Ref<Node> node;
  static constexpr auto references = fields(&Shared::node);
};
struct Left : virtual Shared {
  Ref<Node> left;
  static constexpr auto references = fields(Shared::references, &Left::left);
};
struct Right : Front, virtual Shared {
  Ref<Node> right;
  char last = 0;
  static constexpr auto references = fields(Shared::references, &Right::right);
};
struct Diamond : Left, Right {
  static constexpr auto references = fields(Left::references, Right::references);
};
struct alignas(32) FinalDiamond final : virtual Part, Diamond {};

struct Slice {
  Ref<char> begin;
  Ref<char> end;
  static constexpr auto references = fields(&Slice::begin, &Slice::end);
};

template <class T>
Part* make_part(long id) {
  make_garbage(kib);
  Part* part = make<T>()->part();
  part->id = id;
  return part;
}

/// The second byte of a new text, whose address is odd.
char* make_odd(char letter) {
  make_garbage(kib);
  Array<char>& text = *make_array<char>(3);
  text[1] = letter;
  return &text[1];
}

void move_everything(Heap& heap) {
  for (int round = 0; round < 3; ++round) heap.collect_young();
  shake(heap);
  heap.verify();
}

}  // namespace inner

class InnerPointers : public EveryCollector {
 protected:
  /// Says how many of the objects moved.
  template <class T>
  static long hold_by_parts(long count = 300, const char* more = "--heap=32m --poison") {
    ExactHeap heap{options(more)};
    std::vector<Disguised> born;
    const Root parts = heap.visit([&] {
      auto& made = *make_array<Ref<inner::Part>>(2 * count);
      for (long id = 0; id < count; ++id) {
        made[id] = made[count + id] = inner::make_part<T>(id);
        born.push_back(disguise(made[id]));
      }
      return Root{&made};
    });
    inner::move_everything(heap);
    // The objects are old by now, and two thirds of them die.
    heap.visit([&] {
      for (long id = 0; id < count; ++id) {
        if (id % 3 != 0) (*parts)[id] = (*parts)[count + id] = nullptr;
      }
    });
    inner::move_everything(heap);
    return heap.visit([&] {
      long moved = 0;
      for (long id = 0; id < count; id += 3) {
        const inner::Part* part = (*parts)[id];
        EXPECT_EQ(part->id, id);
        EXPECT_EQ(part, (*parts)[count + id].get());
        moved += disguise(part) != born[id] ? 1 : 0;
      }
      return moved;
    });
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(InnerPointers);

TEST_P(InnerPointers, ASecondBase) { EXPECT_GT(hold_by_parts<inner::SecondBase>(), 90); }

TEST_P(InnerPointers, APlainBaseOfAVirtualClass) {
  EXPECT_GT(hold_by_parts<inner::UnderVirtual>(), 90);
}

TEST_P(InnerPointers, AVirtualBase) { EXPECT_GT(hold_by_parts<inner::VirtualBase>(), 90); }

TEST_P(InnerPointers, AMemberThatNothingAnnounces) {
  EXPECT_GT(hold_by_parts<inner::Whole<8>>(), 90);
  EXPECT_FALSE(gc::Stamp::is_trusted());
}

TEST_P(InnerPointers, AMemberFarIntoASmallObject) {
  EXPECT_GT(hold_by_parts<inner::Whole<2000>>(), 90);
}

TEST_P(InnerPointers, AMemberOfAMediumObject) {
  EXPECT_GT(hold_by_parts<inner::Whole<40 * kib>>(60), 0);
}

TEST_P(InnerPointers, AMemberOfALargeObject) {
  EXPECT_EQ(hold_by_parts<inner::Whole<300 * kib>>(12), 0);
}

TEST_P(InnerPointers, ABaseOfAnObjectThatStays) { EXPECT_EQ(hold_by_parts<inner::Staying>(), 0); }

TEST_P(InnerPointers, AMemberAfterACopyOfAHeader) {
  ExactHeap heap{options("--heap=16m --poison")};
  Root<inner::Forger> whole;
  Root<inner::Part> part;
  heap.visit([&] {
    make_garbage(kib);
    whole = make<inner::Forger>();
    part = whole->part();
  });
  inner::move_everything(heap);
  heap.visit([&] { EXPECT_EQ(part.get(), &whole->member); });
}

TEST_P(InnerPointers, AMemberAfterAHeaderWithNoSize) {
  EXPECT_GT(hold_by_parts<inner::Littered>(), 90);
}

TEST_P(InnerPointers, AMemberAfterPaddingThatHoldsTheStamp) {
  EXPECT_GT(hold_by_parts<inner::LitteredPadding>(), 90);
}

TEST_P(InnerPointers, TheSlotsOfAVirtualBaseAreTraced) {
  ExactHeap heap{options("--heap=16m --poison")};
  const auto fill = [](inner::Diamond* made) {
    made->node = make_lone_node(1);
    made->left = make_lone_node(2);
    made->right = make_lone_node(3);
    return Root<inner::Right>{made};
  };
  const std::array roots = heap.visit([&] {
    return std::array{fill(make<inner::Diamond>()), fill(make<inner::FinalDiamond>())};
  });
  inner::move_everything(heap);
  heap.visit([&] {
    for (const Root<inner::Right>& root : roots) {
      EXPECT_EQ(root->node->value, 1);
      EXPECT_EQ(static_cast<inner::Diamond*>(root.get())->left->value, 2);
      EXPECT_EQ(root->right->value, 3);
    }
  });
}

TEST_P(InnerPointers, RootsAndSlotsConvertToThoseOfABase) {
  const Heap heap{options()};
  const Root whole{make<inner::VirtualBase>()};
  const Ref<inner::VirtualBase> slot = whole;
  std::array<Root<inner::Part>, 4> parts{whole, slot};
  parts[2] = whole;
  parts[3] = slot;
  for (const Root<inner::Part>& part : parts) EXPECT_EQ(part.get(), whole->part());
}

TEST_P(InnerPointers, WhenCopiesFail) {
  EXPECT_GT(hold_by_parts<inner::Whole<8>>(300, "--heap=32m --verify --fail-copy-every=3"), 0);
}

TEST(AnnouncedInnerPointers, ComeFromBasesThatAreNotAtTheStart) {
  EXPECT_TRUE(detail::announces_inner_pointers<inner::SecondBase>());
  EXPECT_TRUE(detail::announces_inner_pointers<inner::FirstBase>());
  EXPECT_TRUE(detail::announces_inner_pointers<inner::UnderVirtual>());
  EXPECT_TRUE(detail::announces_inner_pointers<inner::VirtualBase>());
  EXPECT_TRUE(detail::announces_inner_pointers<inner::Forger>());
  EXPECT_FALSE(detail::announces_inner_pointers<inner::OnlyBase>());
  EXPECT_FALSE(detail::announces_inner_pointers<Node>());
  EXPECT_FALSE(detail::announces_inner_pointers<long>());
}

TEST_P(InnerPointers, AProgramWithoutAnyKeepsTheStamp) {
  const bool was_trusted = (detail::type_of<Node>(), gc::Stamp::is_trusted());
  ExactHeap heap{options()};
  const Root list = heap.visit([] {
    Node* head = make_list(1000);
    EXPECT_EQ(identity_hash(head->next), identity_hash(head->next));
    return Root{head};
  });
  inner::move_everything(heap);
  EXPECT_TRUE(heap.visit([&] { return is_intact_list(list, 1000); }));
  EXPECT_EQ(gc::Stamp::is_trusted(), was_trusted);
}

TEST_P(InnerPointers, SlicesBeginAndEndAtAnyByte) {
  constexpr std::size_t count = 1200;
  ExactHeap heap{options("--heap=16m --poison")};
  const Root slices = heap.visit([] {
    auto& made = *make_array<Ref<inner::Slice>>(count);
    for (std::size_t length = 0; length < count; ++length) {
      make_garbage(2 * kib);
      Array<char>& text = *make_array<char>(length);
      std::ranges::fill(text, static_cast<char>(length));
      made[length] = clone(make<inner::Slice>(text.begin() + length / 2, text.end()));
    }
    return Root{&made};
  });
  inner::move_everything(heap);
  heap.visit([&] {
    for (std::size_t length = 0; length < count; ++length) {
      const inner::Slice& slice = *(*slices)[length];
      const auto half = static_cast<std::ptrdiff_t>(length - length / 2);
      ASSERT_EQ(slice.end.get() - slice.begin.get(), half);
      ASSERT_EQ(std::count(slice.begin.get(), slice.end.get(), static_cast<char>(length)), half);
    }
  });
}

TEST_P(InnerPointers, TheEndOfAnObjectThatFillsItsPageHoldsIt) {
  constexpr std::size_t length = 512 * kib - 16;
  ExactHeap heap{options("--heap=16m --poison")};
  const Root<char> end = heap.visit([] {
    Array<char>& text = *make_array<char>(length);
    text[length - 1] = 'z';
    return Root{text.end()};
  });
  inner::move_everything(heap);
  EXPECT_EQ(heap.visit([&] { return end.get()[-1]; }), 'z');
}

TEST_P(InnerPointers, OddOnesSurviveEveryWayOfWriting) {
  ExactHeap heap{options("--heap=16m --poison")};
  char* reported = nullptr;
  const RootCallback callback{heap, [&](RootVisitor visitor) { visitor.visit(reported); }};
  Root<char> copied;
  Root<HashMap<Ref<char>, long>> map;
  const Root slots = heap.visit([&] {
    auto& made = *make_array<Ref<char>>(60);
    fill_slots(made.data(), 21, inner::make_odd('a'));
    copy_slots(made.data() + 21, made.data(), 21);
    char* expected = nullptr;
    EXPECT_TRUE(made[42].compare_exchange(expected, inner::make_odd('b')));
    const Root original{inner::make_odd('c')};
    copied = original;
    reported = inner::make_odd('d');
    map = make<HashMap<Ref<char>, long>>();
    (*map)[made[42]] = 5;
    return Root{&made};
  });
  inner::move_everything(heap);
  heap.visit([&] {
    for (std::size_t index = 0; index < 42; ++index) ASSERT_EQ(*(*slots)[index], 'a');
    char* expected = nullptr;
    EXPECT_FALSE((*slots)[42].compare_exchange(expected, nullptr));
    EXPECT_EQ(*expected, 'b');
    EXPECT_EQ(map->at(expected), 5);
    EXPECT_EQ(*copied, 'c');
    EXPECT_EQ(*reported, 'd');
  });
}

TEST(InnerPointersDeathTest, AnOddOneIsNoValue) {
  alignas(2) std::array<char, 2> text{};
  EXPECT_DEATH(static_cast<void>(Value{&text[1]}), "an odd pointer was made a Value");
}

TEST_P(InnerPointers, WeakReferencesAndTablesGiveThemBack) {
  using Table = WeakMap<inner::Part, Ref<inner::Part>>;
  ExactHeap heap{options("--heap=16m --poison")};
  Root<inner::Part> key;
  Root<Weak<inner::Part>> weak;
  Root<Table> table;
  heap.visit([&] {
    key = inner::make_part<inner::Whole<8>>(1);
    weak = make_weak(key.get());
    table = make<Table>();
    table->set(key, inner::make_part<inner::Whole<8>>(2));
  });
  inner::move_everything(heap);
  heap.visit([&] {
    EXPECT_EQ(weak->get(), key.get());
    EXPECT_EQ(table->get(key).value_or(key)->id, 2);
    key = nullptr;
  });
  heap.collect();
  heap.visit([&] {
    EXPECT_EQ(weak->get(), nullptr);
    EXPECT_EQ(table->size(), 0U);
  });
}

TEST_P(InnerPointers, CallsTakeThemForTheWholeObject) {
  using Whole = inner::Whole<8>;
  ExactHeap heap{options("--heap=16m --poison")};
  std::atomic<long> finalized = 0;
  std::uint32_t hash = 0;
  Root<inner::Part> part;
  const Disguised pinned = heap.visit([&] {
    auto* whole = make<Whole>();
    part = whole->part();
    part->id = 3;
    hash = identity_hash(part);
    EXPECT_EQ(identity_hash(whole), hash);
    EXPECT_EQ(tenure_type_of(part), tenure_type_of(whole));
    add_finalizer(part.get(), [&](const inner::Part* dead) { finalized = dead->id; });

    inner::Part* copy = clone(part);
    pin(copy);
    return disguise(copy);
  });
  inner::move_everything(heap);
  heap.visit([&] {
    EXPECT_EQ(identity_hash(part), hash);
    EXPECT_EQ(heap.path_to(part).size(), 1U);
    EXPECT_EQ(reveal<inner::Part>(pinned)->id, 3);
    unpin(reveal<inner::Part>(pinned));
    part = nullptr;
  });
  heap.collect();
  heap.run_finalizers();
  EXPECT_EQ(finalized, 3);
}

TEST_P(InnerPointers, AnUpvalueInCPointsAtItsOwnSlot) {
  struct Upvalue {
    tenure_slot location;
    tenure_slot closed;
  };
  const std::array offsets{offsetof(Upvalue, location), offsetof(Upvalue, closed)};
  tenure_type_spec spec{};
  spec.size = sizeof(Upvalue);
  spec.slot_offsets = offsets.data();
  spec.slot_count = offsets.size();
  const tenure_type* type = tenure_define_type(&spec);

  ExactHeap heap{options("--heap=16m --poison")};
  const Root upvalue = heap.visit([&] {
    Node* value = make_lone_node(9);
    auto* made = static_cast<Upvalue*>(tenure_make(type));
    tenure_store(&made->location, &made->closed);
    tenure_store(&made->closed, value);
    return Root{made};
  });
  inner::move_everything(heap);
  heap.visit([&] {
    EXPECT_EQ(tenure_load(&upvalue->location), &upvalue->closed);
    EXPECT_EQ(static_cast<Node*>(tenure_load(&upvalue->closed))->value, 9);
  });
}

TEST_P(InnerPointers, ThreadsShareAndHashThemWhileCollectionsRun) {
  constexpr long slots = 20'000;
  Heap heap{options("--heap=16m --poison")};
  const Root shared{make_array<Ref<inner::Part>>(slots)};
  std::atomic<long> faults = 0;
  run_on_threads(heap, 3, [&](std::size_t thread) {
    for (long step = 0; step < scaled(150'000, 4); ++step) {
      Ref<inner::Part>& slot = (*shared)[(step * 7919 + static_cast<long>(thread)) % slots];
      if (const inner::Part* part = slot; part != nullptr && part->id != 0) {
        faults += part->id != identity_hash(part) ? 1 : 0;
      }
      inner::Part* made = make<inner::Whole<200>>()->part();
      if (step % 4 == 0) made->id = identity_hash(made);
      if (step % 3 != 0) slot = made;
    }
  });
  heap.verify();
  EXPECT_EQ(faults, 0);
}

// The object is marked and chosen to move by its start, at whatever stage the slot changes.
TEST(InnerPointersInACycle, TheFirstCanAppearAtAnyStage) {
  using Whole = inner::Whole<2000>;
  for (const char* collector : {"concurrent", "regional"}) {
    for (int stage = stage_count; stage >= 0; --stage) {
      SteppedHeap heap{collector};
      Root wholes = heap.make_old([] {
        auto& made = *make_array<Ref<Whole>>(2000);
        for (Ref<Whole>& whole : made) whole = make<Whole>();
        return &made;
      });
      const Root parts = heap.make_old([] { return make_array<Ref<inner::Part>>(200); });
      heap.visit([&] {
        for (long index = 0; index < 2000; ++index) {
          if (index % 10 != 0) (*wholes)[index] = nullptr;
        }
      });
      heap.begin_marking();
      heap.step(stage);
      heap.visit([&] {
        for (long id = 0; id < 200; ++id) {
          (*parts)[id] = (*wholes)[10 * id]->part();
          (*parts)[id]->id = id;
        }
        wholes = nullptr;
      });
      heap.finish_and_verify();
      heap.visit([&] {
        for (long id = 0; id < 200; ++id) ASSERT_EQ((*parts)[id]->id, id) << collector << stage;
      });
    }
  }
}

}  // namespace
}  // namespace tenure::test
