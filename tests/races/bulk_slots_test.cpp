// Stores to many slots at once, against the barriers slot by slot and at every stage of a cycle.
#include "runtime/bulk_slots.hpp"

#include <atomic>
#include <random>
#include <set>
#include <vector>

#include "races/stepped_heap.hpp"
#include "support/collectors.hpp"

namespace tenure::test {
namespace {
namespace bulk {

using Slots = Array<Slot>;

// Two blocks, two small blocks and three single slots.
constexpr std::size_t length = 43;

tenure_slot* raw(Slots* slots) { return reinterpret_cast<tenure_slot*>(slots->data()); }

std::set<gc::VectorWidth> widths() { return {gc::VectorWidth::two_words, gc::widest_vectors()}; }

// Its bits would fail both barriers if they were taken for colours.
Value awkward_immediate(std::size_t index) {
  return Value::immediate(static_cast<std::int64_t>(index << 15 | 0x7fff));
}

Slots* make_nodes() {
  Slots* slots = make_array<Slot>(length);
  for (std::size_t i = 0; i < length; ++i) {
    (*slots)[i] = Value{make<Node>(nullptr, static_cast<long>(i))};
    make_garbage(16 * kib);  // So that the collector moves the nodes.
  }
  return slots;
}

void expect_nodes(const Slots* slots) {
  for (std::size_t i = 0; i < length; ++i) {
    EXPECT_EQ((*slots)[i].get().as<Node>()->value, static_cast<long>(i));
  }
}

/// What a run of stores leaves behind.
struct Effect {
  std::vector<std::uintptr_t> words;
  std::set<std::pair<std::uintptr_t, std::uintptr_t>> logged;
  bool operator==(const Effect&) const = default;
};

// The slots lie outside the heap, where they can hold any mix of colours. The log is put back, so
// no collector hears of them.
template <class Stores>
Effect effect_of(std::vector<tenure_slot>& slots, Stores stores) {
  const std::vector<tenure_slot> before = slots;
  gc::Overwrite* const log_top = tenure_detail_self.log_top;
  stores();
  Effect effect;
  for (const tenure_slot slot : slots) effect.words.push_back(slot.word);
  for (const gc::Overwrite entry : std::span{log_top, tenure_detail_self.log_top}) {
    // The store for x86-64 adds this bit to what it logs. Every reference has it already.
    effect.logged.emplace(entry.slot, entry.old | std::uintptr_t{TENURE_DETAIL_SIGNATURE_BIT});
  }
  tenure_detail_self.log_top = log_top;
  slots = before;
  return effect;
}

TEST(BulkStores, WriteAndLogWhatSingleStoresWould) {
  const Heap heap{"--collector=serial --heap=16m"};
  const std::array objects{make<Node>(), make<Node>(), make<Node>()};
  std::mt19937 random{1};
  const auto any_word = [&](std::size_t kind) -> std::uintptr_t {
    const gc::StoredRef good{tenure_detail_encode(gc::address_of(objects[random() % 3]))};
    return std::array{good.bits(), good.armed().bits(), awkward_immediate(random()).bits(),
                      std::uintptr_t{0}, gc::armed_null.bits()}[kind % 5];
  };
  for (int round = 0; round < 4000; ++round) {
    // Each half is mostly of one kind, so that whole blocks pass, or fail for a single slot.
    std::vector<tenure_slot> slots;
    for (const std::size_t usual : {random(), random()}) {
      for (int i = 0; i < 64; ++i) slots.push_back({any_word(random() % 24 ? usual : random())});
    }
    const std::size_t count = random() % 56;
    tenure_slot* const to = &slots[random() % (slots.size() - count)];
    const tenure_slot* const from = &slots[random() % (slots.size() - count)];
    const tenure_value value = tenure_load_value(from);
    const Effect copied = effect_of(slots, [&] {
      const std::vector<tenure_slot> source{from, from + count};
      for (std::size_t i = 0; i < count; ++i) {
        tenure_store_value(to + i, tenure_load_value(&source[i]));
      }
    });
    const Effect filled = effect_of(slots, [&] {
      for (std::size_t i = 0; i < count; ++i) tenure_store_value(to + i, value);
    });
    for (const gc::VectorWidth width : widths()) {
      ASSERT_TRUE(effect_of(slots, [&] { gc::copy_slots(to, from, count, width); }) == copied)
          << "round " << round;
      ASSERT_TRUE(effect_of(slots, [&] { gc::fill_slots(to, count, value, width); }) == filled)
          << "round " << round;
    }
  }
}

TEST(BulkStores, AreSafepointsWhateverTheSlotsHold) {
  const Heap heap{"--collector=serial --heap=16m"};
  Slots* const slots = make_array<Slot>(64);
  fill_slots(slots->data(), 64, Value::immediate(1));
  const auto polls = [](auto stores) {
    gc::Mutator::running()->ask_to_stop();
    stores();
    return tenure_detail_self.load_bad != UINTPTR_MAX;
  };
  for (const std::size_t count : {1U, 4U, 32U}) {
    EXPECT_TRUE(polls([&] { copy_slots(slots->data(), slots->data() + 32, count); }));
    EXPECT_TRUE(polls([&] { fill_slots(slots->data(), count, Value::immediate(2)); }));
  }
}

TEST(BulkStores, FollowObjectsThatWereRelocated) {
  SteppedHeap heap{"concurrent"};
  for (const gc::VectorWidth width : widths()) {
    for (const SteppedHeap::Kind kind : {SteppedHeap::Kind::minor, SteppedHeap::Kind::major}) {
      for (int stage = 0; stage <= stage_count; ++stage) {
        const Root from = heap.visit([] { return Root{make_nodes()}; });
        heap.begin_marking(kind);
        heap.step(stage);
        const Root to = heap.visit([&] {
          Slots* const copy = make_array<Slot>(length);
          gc::copy_slots(raw(copy), raw(from), length, width);
          return Root{copy};
        });
        heap.finish_and_verify();
        heap.visit([&] { expect_nodes(to); });
      }
    }
  }
}

class BulkMarking : public testing::TestWithParam<const char*> {
 protected:
  // The clone counts as live, so the marker finds the nodes only if `overwrite` logs them.
  template <class Overwrite>
  void move_behind_the_marker(Overwrite overwrite) {
    for (int stage = 0; stage <= stage_count; ++stage) {
      const Root old = heap_.make_old(make_nodes);
      heap_.begin_marking();
      heap_.step(stage);
      const Root hideout = heap_.visit([&] {
        Slots* const copy = clone(old);
        overwrite(old->data());
        return Root{copy};
      });
      heap_.finish_and_verify();
      heap_.visit([&] { expect_nodes(hideout); });
    }
  }

  SteppedHeap heap_{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(, BulkMarking, testing::Values("regional", "concurrent"),
                         [](const auto& collector) { return collector.param; });

TEST_P(BulkMarking, KeepsObjectsThatAreCopiedOver) {
  move_behind_the_marker(
      [](Slot* to) { copy_slots(to, make_array<Slot>(length)->data(), length); });
}

TEST_P(BulkMarking, KeepsObjectsThatAreFilledWithAnImmediate) {
  move_behind_the_marker([](Slot* to) { fill_slots(to, length, awkward_immediate(0)); });
}

TENURE_COLLECTOR_SUITE(BulkSlots);

TEST_P(BulkSlots, YoungObjectsSurviveInOldSlots) {
  ExactHeap heap{options("--heap=16m --poison")};
  for (const Value before : {Value{}, awkward_immediate(0)}) {
    const Root old = heap.visit([&] {
      Slots* const slots = make_array<Slot>(2 * length);
      fill_slots(slots->data(), slots->size(), before);
      return Root{slots};
    });
    for (int age = 0; age < 20; ++age) heap.collect_young();
    heap.visit([&] {
      copy_slots(old->data(), make_nodes()->data(), length);
      fill_slots(old->data() + length, length, make_lone_node(42));
    });
    heap.collect_young();
    heap.verify();
    heap.visit([&] {
      expect_nodes(old);
      for (const Slot& slot : std::span{old->data() + length, length}) {
        EXPECT_EQ(slot.get().as<Node>()->value, 42);
      }
    });
  }
}

TEST_P(BulkSlots, RacingThreadsSeeOnlyWholeValuesAndBuiltObjects) {
  Heap heap{options()};
  const Root shared = make_array<Slot>(4 * length);
  const Value ones = Value::immediate(-1);
  std::atomic<int> faults = 0;
  run_on_threads(heap, 3, [&](std::size_t thread) {
    std::mt19937 random{static_cast<unsigned>(thread)};
    const auto somewhere = [&] { return shared->data() + random() % (3 * length); };
    for (int round = 0; round < 2000; ++round) {
      fill_slots(somewhere(), length, round % 2 == 0 ? ones : Value{make<Node>(nullptr, 42)});
      copy_slots(somewhere(), somewhere(), length);
      for (const Value value : *clone(shared)) {
        if (value.is_object() ? value.as<Node>()->value != 42 : value != ones && !value.is_null()) {
          ++faults;
        }
      }
      make_garbage(4 * kib);
    }
  });
  EXPECT_EQ(faults, 0);
  EXPECT_GT(heap.statistics().collections, 0U);
  heap.verify();
}

}  // namespace bulk
}  // namespace
}  // namespace tenure::test
