// The containers of the C API.
#include <string>

#include <tenure/tenure.h>

#include "containers/pressure.hpp"
#include "support/collectors.hpp"
#include "support/errors.hpp"

namespace tenure::test {
namespace {

tenure_value boxed(long value) { return tenure_from_object(make<Node>(nullptr, value)); }
long unboxed(tenure_value box) { return static_cast<Node*>(tenure_to_object(box))->value; }

TENURE_COLLECTOR_SUITE(CContainers);

TEST_P(CContainers, AVectorGrowsAndShrinks) {
  const Heap heap{options(restless)};
  tenure_vector* vector = tenure_vector_make();
  EXPECT_EQ(tenure_vector_pop(vector), 0);
  for (long value = 0; value < 500; ++value) {
    ASSERT_EQ(tenure_vector_push(vector, boxed(value)), TENURE_OK);
    tenure_vector_set(vector, value / 2, boxed(-value));
  }
  EXPECT_EQ(unboxed(tenure_vector_pop(vector)), 499);
  EXPECT_EQ(unboxed(tenure_vector_get(vector, 100)), -201);
  EXPECT_EQ(unboxed(tenure_load_value(tenure_vector_slots(vector) + 300)), 300);

  EXPECT_EQ(tenure_vector_resize(vector, 600, tenure_from_immediate(-7)), TENURE_OK);
  EXPECT_EQ(tenure_vector_resize(vector, 16 * mib, 0), TENURE_OUT_OF_MEMORY);
  EXPECT_EQ(tenure_vector_size(vector), 600);
  EXPECT_EQ(unboxed(tenure_vector_get(vector, 498)), 498);
  EXPECT_EQ(tenure_to_immediate(tenure_vector_get(vector, 499)), -7);
}

TEST_P(CContainers, AStringAppendsItsOwnBytesUntilThereIsNoRoom) {
  const Heap heap{options(checked)};
  EXPECT_STREQ(tenure_string_data(tenure_string_make(nullptr, 0)), "");
  tenure_string* text = tenure_string_make("a\0c", 3);
  std::size_t size = 3;
  while (tenure_string_append(text, tenure_string_data(text), size) == TENURE_OK) size *= 2;
  EXPECT_EQ(tenure_last_status(), TENURE_OUT_OF_MEMORY);
  EXPECT_GT(size, mib);
  tenure_string_truncate(text, size + 1);
  EXPECT_EQ(tenure_string_size(text), size);
  EXPECT_STREQ(tenure_string_data(text) + size - 4, "ca");
  tenure_string_truncate(text, 3);
  EXPECT_STREQ(tenure_string_data(text) + 2, "c");
}

TEST_P(CContainers, AMapWithoutFunctionsComparesByIdentity) {
  Heap heap{options(checked)};
  tenure_map* map = tenure_map_make(nullptr, nullptr);
  const tenure_value key = boxed(1);
  ASSERT_EQ(tenure_map_set(map, key, boxed(2)), TENURE_OK);
  ASSERT_EQ(tenure_map_set(map, tenure_from_immediate(1), 0), TENURE_OK);
  shake(heap);
  tenure_value value = 0;
  ASSERT_TRUE(tenure_map_get(map, key, &value));
  EXPECT_EQ(unboxed(value), 2);
  EXPECT_TRUE(tenure_map_get(map, tenure_from_immediate(1), nullptr));
  EXPECT_FALSE(tenure_map_get(map, boxed(1), &value));
  tenure_map_clear(map);
  EXPECT_FALSE(tenure_map_remove(map, key));
}

TEST_P(CContainers, AMapsFunctionsMayAllocateAndItsWalkMayRemove) {
  const Heap heap{options(restless)};
  tenure_map* map = tenure_map_make(
      [](tenure_value key) { return static_cast<std::size_t>(unboxed(boxed(unboxed(key)))); },
      [](tenure_value held, tenure_value key) {
        make_garbage(1);
        return unboxed(held) == unboxed(key);
      });
  for (long value = 0; value < 600; ++value) {
    ASSERT_EQ(tenure_map_set(map, boxed(value % 300), boxed(value)), TENURE_OK);
  }
  long expected = 0;
  for (tenure_cursor cursor{}; tenure_map_next(map, &cursor); ++expected) {
    EXPECT_EQ(unboxed(cursor.key), expected);
    EXPECT_EQ(unboxed(cursor.value), expected + 300);
    EXPECT_TRUE(tenure_map_remove(map, boxed(expected)));
  }
  EXPECT_EQ(expected, 300);
  EXPECT_EQ(tenure_map_size(map), 0);
}

/// Stands for the list that counts down from `length - 1`, whose tails are interned too.
struct ListKey {
  tenure_intern_table* table;
  long length;
};

Node* intern_list(tenure_intern_table* table, long length) {
  const ListKey key{table, length};
  return static_cast<Node*>(tenure_intern(table, &key));
}

constexpr tenure_intern_spec list_spec{
    [](const void* key) -> std::size_t { return static_cast<const ListKey*>(key)->length; },
    [](const void* list, const void* key) {
      return static_cast<const Node*>(list)->value == static_cast<const ListKey*>(key)->length - 1;
    },
    [](const void* key) -> void* {
      const auto [table, length] = *static_cast<const ListKey*>(key);
      if (length < 1) return nullptr;
      return make<Node>(intern_list(table, length - 1), length - 1);
    }};

TEST_P(CContainers, AnInternTableLetsCreationInternAndForgetsWhatDies) {
  ExactHeap heap{options(restless)};
  Root<tenure_intern_table> table;
  Root<Node> held;
  heap.visit([&] {
    table = tenure_intern_table_make(&list_spec);
    EXPECT_TRUE(is_intact_list(intern_list(table, 200), 200));
    EXPECT_EQ(intern_list(table, 0), nullptr);
    held = intern_list(table, 50);
  });
  heap.collect();
  heap.visit([&] {
    EXPECT_EQ(tenure_intern_table_size(table), 50);
    const ListKey longer{table, 51};
    EXPECT_EQ(tenure_intern_table_find(table, &longer), nullptr);
    EXPECT_EQ(intern_list(table, 51)->next.get(), held.get());
  });
}

TEST_P(CContainers, AWeakMapKeepsAChainOfEntriesWhileItsFirstKeyLives) {
  ExactHeap heap{options(restless)};
  Root<tenure_weak_map> map;
  Root<Node> first;
  heap.visit([&] {
    map = tenure_weak_map_make();
    void* key = first = make<Node>();
    for (long value = 1; value <= 300; ++value) {
      const tenure_value next = boxed(value);
      ASSERT_EQ(tenure_weak_map_set(map, key, next), TENURE_OK);
      key = tenure_to_object(next);
    }
  });
  heap.collect();
  heap.visit([&] {
    long expected = 0;
    for (tenure_cursor cursor{}; tenure_weak_map_next(map, &cursor); ++expected) {
      EXPECT_EQ(unboxed(cursor.key), expected);
      EXPECT_EQ(unboxed(cursor.value), expected + 1);
    }
    EXPECT_EQ(expected, 300);
    tenure_value second = 0;
    ASSERT_TRUE(tenure_weak_map_get(map, first, &second));
    EXPECT_TRUE(tenure_weak_map_remove(map, tenure_to_object(second)));
  });
  heap.collect();
  heap.visit([&] {
    EXPECT_EQ(tenure_weak_map_size(map), 1);
    tenure_weak_map_clear(map);
    EXPECT_FALSE(tenure_weak_map_get(map, first, nullptr));
  });
}

TEST_P(CContainers, MisuseIsAnErrorResult) {
  EXPECT_EQ(tenure_vector_make(), nullptr);
  EXPECT_EQ(tenure_last_status(), TENURE_NOT_ATTACHED);
  ExactHeap heap{options()};
  heap.visit([] {
    EXPECT_EQ(tenure_weak_map_set(tenure_weak_map_make(), nullptr, 0), TENURE_INVALID_ARGUMENT);
    EXPECT_CONTAINS(tenure_last_error(), "key cannot be null");
    EXPECT_EQ(tenure_intern_table_make(nullptr), nullptr);
    const tenure_intern_spec partial{list_spec.hash, nullptr, list_spec.create};
    EXPECT_EQ(tenure_intern_table_make(&partial), nullptr);
    EXPECT_CONTAINS(tenure_last_error(), "hash, matches and create");
    EXPECT_EQ(tenure_map_make(nullptr, [](tenure_value, tenure_value) { return true; }), nullptr);
    EXPECT_CONTAINS(tenure_last_error(), "needs a hash function");
  });
}

}  // namespace
}  // namespace tenure::test
