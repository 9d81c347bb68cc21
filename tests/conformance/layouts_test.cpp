#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include <tenure/tenure.hpp>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

struct Number {
  long value;
};

// Its hash looks like a slot, and would fail if a collector took it for one.
struct TableEntry {
  Ref<Number> key;
  std::uint64_t hash = 0;
  Slot value;
};

TableEntry entry_for(long number) {
  return {make<Number>(number), 0x7f00'0000'0000'a52a + (static_cast<std::uint64_t>(number) << 20),
          Value{make<Number>(-number)}};
}

bool is_entry_for(const TableEntry& entry, long number) {
  return entry.key->value == number && entry.value.get().as<Number>()->value == -number &&
         entry.hash == 0x7f00'0000'0000'a52a + (static_cast<std::uint64_t>(number) << 20);
}

class Layouts : public EveryCollector {
 protected:
  Heap heap_{options("--poison --max-heap=64m --nursery=1m")};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Layouts);

TEST_P(Layouts, ArraysOfStructsSurviveStoresAtEveryAgeAndSize) {
  for (const std::size_t length : {1U, 85U, 86U, 3000U, 12'000U}) {
    const Root<Array<TableEntry>> root = make_array<TableEntry>(length);
    std::vector<long> numbers(length);
    std::minstd_rand random{7};
    for (TableEntry& entry : *root) entry = entry_for(0);
    for (long round = 1; round <= 6; ++round) {
      for (std::size_t turn = 0; turn < length / 4 + 1; ++turn) {
        const std::size_t index = random() % length;
        (*root)[index] = entry_for(numbers[index] = round * 100'000 + static_cast<long>(index));
      }
      round % 3 == 0 ? heap_.collect() : heap_.collect_young();
      for (std::size_t index = 0; index < length; ++index)
        ASSERT_TRUE(is_entry_for((*root)[index], numbers[index])) << length;
    }
    heap_.verify();
  }
}

// The entries die in part, so that the pages of the rest are evacuated.
TEST_P(Layouts, ALargeArrayOfStructsFollowsObjectsThatMoveWhenOld) {
  constexpr long length = 12'000;
  const Root<Array<TableEntry>> root = make_array<TableEntry>(length);
  std::vector<long> numbers(length);
  std::minstd_rand random{3};
  for (long turn = 0; turn < scaled(1'000'000L); ++turn) {
    const auto index =
        static_cast<std::size_t>(turn < length ? turn : static_cast<long>(random() % length));
    if (turn >= length) {
      ASSERT_TRUE(is_entry_for((*root)[index], numbers[index]));
    }
    (*root)[index] = entry_for(numbers[index] = turn);
  }
}

TEST_P(Layouts, AVectorOfStructsGrowsShiftsAndLetsGo) {
  const Root<Vector<TableEntry>> entries = make<Vector<TableEntry>>();
  for (long number = 1; number < 5000; ++number) entries->push_back(entry_for(number));
  entries->insert(entries->begin(), entry_for(0));
  entries->erase(entries->begin() + 100, entries->begin() + 4900);
  heap_.collect();
  ASSERT_EQ(entries->size(), 200);
  for (long index = 0; index < 200; ++index) {
    EXPECT_TRUE(is_entry_for((*entries)[static_cast<std::size_t>(index)],
                             index < 100 ? index : index + 4800));
  }
  EXPECT_EQ(entries->data()[200].key.get(), nullptr);
  EXPECT_TRUE(entries->data()[4999].value.get().is_null());
}

enum class Sort : std::uint8_t { closure = 3, upvalue };

struct Upvalue {
  Ref<Slot> location;
  Slot closed;
  static constexpr Sort type_tag = Sort::upvalue;
};

struct Closure {
  using TailElement = Ref<Upvalue>;
  Sort sort = Sort::closure;
  Ref<Number> name;
  static constexpr Sort type_tag = Sort::closure;

  explicit Closure(long number) : name{make<Number>(number)} {
    for (Ref<Upvalue>& upvalue : tail_of(this)) {
      upvalue = make<Upvalue>(nullptr, Value{make<Number>(++number)});
      upvalue->location = &upvalue->closed;
    }
  }
  static constexpr auto references = fields(&Closure::name);
};

TEST_P(Layouts, AnObjectMayEndInAnArrayAndPointIntoItself) {
  Vector<Ref<Closure>> closures;
  for (long number = 0; number < 300; ++number)
    closures.push_back(make_with_tail<Closure>(number % 7 * 9, number));
  closures.push_back(clone(closures[6]));
  for (int round = 0; round < 4; ++round) round == 2 ? heap_.collect() : heap_.collect_young();
  for (const Closure* closure : closures) {
    ASSERT_TRUE(has_type<Closure>(closure) && !has_type<Upvalue>(closure));
    ASSERT_EQ(tag_at<Sort>(closure), closure->sort);
    long number = closure->name->value;
    ASSERT_EQ(tail_of(closure).size(), number % 7 * 9);
    for (const Upvalue* upvalue : tail_of(closure)) {
      ASSERT_EQ(tag_at<Sort>(upvalue), Sort::upvalue);
      ASSERT_EQ(upvalue->location.get(), &upvalue->closed);
      ASSERT_EQ(upvalue->closed.get().as<Number>()->value, ++number);
    }
  }
}

struct CEntry {
  std::uint32_t hash;
  tenure_slot key;
};
struct CTable {
  std::uint8_t kind;
  tenure_slot owner;
  std::size_t capacity;
  std::size_t count;

  CEntry* entries() { return reinterpret_cast<CEntry*>(this + 1); }
};

tenure_type_spec table_spec() {
  static constexpr std::size_t fixed[] = {offsetof(CTable, owner)};
  static constexpr std::size_t in_element[] = {offsetof(CEntry, key)};
  tenure_type_spec spec{};
  spec.name = "table";
  spec.size = sizeof(CTable);
  spec.slot_offsets = fixed;
  spec.slot_count = 1;
  spec.tag = 42;
  spec.length_offset = offsetof(CTable, capacity);
  spec.element_size = sizeof(CEntry);
  spec.element_slot_offsets = in_element;
  spec.element_slot_count = 1;
  return spec;
}

TEST_P(Layouts, ACTypeHasItsOwnHeaderAndGrowsByCopies) {
  const tenure_type_spec spec = table_spec();
  const tenure_type* type = tenure_define_type(&spec);
  auto* table = static_cast<CTable*>(tenure_make_array(type, 1));
  table->kind = 9;
  tenure_store(&table->owner, make<Number>(-1));
  for (std::uint32_t number = 0; number < 20'000; ++number) {
    if (table->count == table->capacity)
      table = static_cast<CTable*>(tenure_clone_resized(table, 2 * table->capacity));
    CEntry& entry = table->entries()[table->count++];
    ASSERT_EQ(tenure_load(&entry.key), nullptr);
    entry.hash = number;
    tenure_store(&entry.key, make<Number>(number));
  }
  table = static_cast<CTable*>(tenure_clone_resized(table, 19'000));
  heap_.collect();
  heap_.verify();
  EXPECT_TRUE(table->kind == 9 && table->capacity == 19'000 && table->count == 20'000);
  EXPECT_TRUE(tenure_type_at(table) == type && tenure_tag_at(table) == 42);
  EXPECT_EQ(static_cast<Number*>(tenure_load(&table->owner))->value, -1);
  for (std::uint32_t number = 0; number < 19'000; ++number) {
    const CEntry& entry = table->entries()[number];
    ASSERT_TRUE(entry.hash == number &&
                static_cast<Number*>(tenure_load(&entry.key))->value == number);
  }
  EXPECT_EQ(tenure_clone_resized(make<Number>(), 1), nullptr);
}

TEST(LayoutSpecs, ThatCannotBeAreRefusedByName) {
  const auto complaint = [](auto change) {
    tenure_type_spec spec = table_spec();
    change(spec);
    return tenure_define_type(&spec) == nullptr ? std::string{tenure_last_error()} : "";
  };
  using testing::HasSubstr;
  static constexpr std::size_t outside[] = {16};
  EXPECT_THAT(complaint([](auto& spec) { spec.length_offset = 4; }), HasSubstr("length_offset"));
  EXPECT_THAT(complaint([](auto& spec) { spec.length_offset = 32; }), HasSubstr("length_offset"));
  EXPECT_THAT(complaint([](auto& spec) { spec.length_offset = 8; }),
              HasSubstr("on the array's length"));
  EXPECT_THAT(complaint([](auto& spec) { spec.element_size = 20; }), HasSubstr("multiples of 8"));
  EXPECT_THAT(complaint([](auto& spec) { spec.element_size = 0; }),
              HasSubstr("more slots than fit"));
  EXPECT_THAT(complaint([](auto& spec) { spec.element_slot_offsets = outside; }),
              HasSubstr("offset 16"));
}

class RuntimeRoots : public Layouts {
 protected:
  void move_everything() {
    for (int round = 0; round < 4; ++round) round == 2 ? heap_.trim() : heap_.collect_young();
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(RuntimeRoots);

constexpr std::uint64_t low_48 = UINT64_MAX >> 16;
constexpr Tagging nan_boxed{~low_48, std::uint64_t{0xfffc} << 48, low_48};
constexpr Tagging low_tagged{7, 3, ~std::uint64_t{7}};

TEST_P(RuntimeRoots, TaggedWordsAreUpdatedInPlaceAndOthersLeftAlone) {
  for (const Tagging tagging : {nan_boxed, low_tagged}) {
    std::vector<std::uint64_t> words(3000);
    const RootCallback callback{heap_, [&](RootVisitor visitor) { visitor.visit(words, tagging); }};
    for (std::size_t index = 0; index < words.size(); ++index) {
      const auto address = reinterpret_cast<std::uintptr_t>(make<Number>(static_cast<long>(index)));
      words[index] = index % 3 == 0 ? address | tagging.tag : address;
    }
    const std::vector<std::uint64_t> before = words;
    move_everything();
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (index % 3 != 0) {
        ASSERT_EQ(words[index], before[index]);
        continue;
      }
      ASSERT_EQ(words[index] & ~tagging.address_mask, tagging.tag);
      ASSERT_EQ(reinterpret_cast<Number*>(words[index] & tagging.address_mask)->value, index);
    }
  }
}

volatile std::uint64_t boxed_global;

TEST_P(RuntimeRoots, ANanBoxedLocalOrGlobalKeepsItsObjectInPlace) {
  volatile std::uint64_t boxed_local = 0;
  run_on_threads(heap_, 1, [&](std::size_t) {
    boxed_local = reinterpret_cast<std::uintptr_t>(make<Number>(5)) | nan_boxed.tag;
    boxed_global = reinterpret_cast<std::uintptr_t>(make<Number>(6)) | nan_boxed.tag;
  });
  move_everything();
  EXPECT_EQ(reinterpret_cast<Number*>(boxed_local & low_48)->value, 5);
  EXPECT_EQ(reinterpret_cast<Number*>(boxed_global & low_48)->value, 6);
  boxed_global = 0;
}

TEST_P(RuntimeRoots, FramesPointIntoCodeAndConstants) {
  struct Frame {
    const char* next = nullptr;
    const Slot* constants = nullptr;
  };
  std::vector<Frame> frames(500);
  std::vector<const char*> ends(frames.size());
  const RootCallback callback{heap_, [&](RootVisitor visitor) {
                                for (Frame& frame : frames)
                                  visitor.visit(frame.next), visitor.visit(frame.constants);
                                visitor.visit(std::span{ends});
                              }};
  for (std::size_t index = 0; index < frames.size(); ++index) {
    auto& code = *make_array<char>(24);
    auto& constants = *make_array<Slot>(2);
    code[index % 24] = 'x';
    constants[1] = make<Number>(static_cast<long>(index));
    frames[index] = {&code[index % 24], &constants[1]};
    ends[index] = code.end();
  }
  move_everything();
  for (std::size_t index = 0; index < frames.size(); ++index) {
    ASSERT_TRUE(*frames[index].next == 'x' &&
                ends[index] - frames[index].next == static_cast<long>(24 - index % 24));
    ASSERT_EQ(frames[index].constants->get().as<Number>()->value, index);
  }
}

TEST(JitDescription, IsRefusedForAnotherVersion) {
  EXPECT_NE(tenure_jit_describe(TENURE_JIT_VERSION), nullptr);
  EXPECT_EQ(tenure_jit_describe(TENURE_JIT_VERSION + 1), nullptr);
  EXPECT_THAT(tenure_last_error(), testing::HasSubstr("version"));
}

TEST(JitDescription, SendsLargeFixedAndDoubtfulObjectsToTheSlowPath) {
  tenure_type_spec spec = table_spec();
  EXPECT_EQ(tenure_jit_describe_allocation(tenure_define_type(&spec), 2).bytes, 0);
  spec.plain_data = true;
  const tenure_type* movable = tenure_define_type(&spec);
  EXPECT_EQ(tenure_jit_describe_allocation(movable, 2).bytes,
            8 + sizeof(CTable) + 2 * sizeof(CEntry));
  EXPECT_EQ(tenure_jit_describe_allocation(movable, 2).length_offset, offsetof(CTable, capacity));
  EXPECT_EQ(tenure_jit_describe_allocation(movable, 3000).bytes, 0);
  EXPECT_EQ(tenure_jit_describe_allocation(movable, SIZE_MAX).bytes, 0);
  spec.immovable = true;
  EXPECT_EQ(tenure_jit_describe_allocation(tenure_define_type(&spec), 2).bytes, 0);
}

}  // namespace
}  // namespace tenure::test
