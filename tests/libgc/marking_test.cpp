#include <atomic>
#include <cstdint>

#include "client.hpp"

namespace tenure::test {
namespace {

void* globals[Watch::copies];

void* inside(void* object, std::size_t offset) { return static_cast<char*>(object) + offset; }

TEST(LibgcRoots, GlobalsCountUnlessTheyAreExcludedOrSwitchedOff) {
  const auto hold = [](Watch& watch) {
    make_copies([&](std::size_t index) { globals[index] = watch.add(new_words()); });
    GC_gcollect();
    EXPECT_TRUE(watch.are_all_alive());
  };
  Watch excluded;
  hold(excluded);
  GC_exclude_static_roots(std::begin(globals), std::end(globals));
  GC_gcollect();
  EXPECT_TRUE(excluded.are_dead());
  GC_clear_exclusion_table();

  Watch unseen;
  hold(unseen);
  const Setting off{&GC_get_no_dls, &GC_set_no_dls, 1};
  GC_gcollect();
  EXPECT_TRUE(unseen.are_dead());
  std::ranges::fill(globals, nullptr);
}

TEST(LibgcRoots, ARangeCountsUntilItIsRemovedWhole) {
  std::vector<void*> range(Watch::copies);
  void** const end = range.data() + range.size();
  GC_add_roots(range.data(), end);
  Watch watch;
  make_copies([&](std::size_t index) { range[index] = watch.add(new_words()); });
  GC_remove_roots(range.data(), end - 1);
  GC_gcollect();
  EXPECT_TRUE(watch.are_all_alive());
  GC_remove_roots(range.data(), end);
  GC_gcollect();
  EXPECT_TRUE(watch.are_dead());
}

TEST(LibgcRoots, ACallbackAddsToTheStacks) {
  static std::vector<void*> pushed(Watch::copies);
  static GC_push_other_roots_proc replaced = GC_get_push_other_roots();
  const Setting callback{&GC_get_push_other_roots, &GC_set_push_other_roots, [] {
                           GC_push_all(pushed.data(), &pushed[50]);
                           GC_push_all_eager(&pushed[50], pushed.data() + pushed.size());
                           replaced();
                         }};
  Watch watch;
  make_copies([&](std::size_t index) { pushed[index] = watch.add(new_words()); });
  GC_gcollect();
  EXPECT_TRUE(watch.are_all_alive());
  std::ranges::fill(pushed, nullptr);
  GC_gcollect();
  EXPECT_TRUE(watch.are_dead());
}

TEST(LibgcRoots, UncollectableObjectsStayUntilTheyAreFreed) {
  std::vector<void**> parents;
  Watch children;
  make_copies([&](std::size_t index) {
    parents.push_back(static_cast<void**>(GC_malloc_uncollectable(index == 0 ? 300'000 : 16)));
    parents.back()[1] = children.add(new_words());
  });
  GC_gcollect();
  EXPECT_TRUE(children.are_all_alive());
  std::ranges::for_each(parents, GC_free);
  GC_gcollect();
  EXPECT_TRUE(children.are_dead());
}

TEST(LibgcMarking, AtomicObjectsKeepNothing) {
  Holders holders;
  Watch watch;
  make_copies([&](std::size_t index) {
    holders[index] = index % 2 == 0 ? GC_malloc_atomic(8) : GC_malloc_atomic_uncollectable(8);
    *static_cast<void**>(holders[index]) = watch.add(new_words());
  });
  GC_gcollect();
  EXPECT_TRUE(watch.are_dead());
}

TEST(LibgcMarking, PointersIntoObjectsAndJustPastThemCount) {
  Holders holders;
  Watch watch;
  make_copies([&](std::size_t index) {
    const std::size_t bytes = 16 << index % 16;
    holders[index] = inside(watch.add(GC_malloc(bytes)), index % 3 == 0 ? bytes : bytes / 2 + 1);
  });
  GC_gcollect();
  EXPECT_TRUE(watch.are_all_alive());
}

TEST(LibgcMarking, WithoutInnerPointersOnlyStacksAndDisplacementsCount) {
  const Setting off{&GC_get_all_interior_pointers, &GC_set_all_interior_pointers, 0};
  GC_register_displacement(3);
  EXPECT_EQ(GC_size(GC_malloc(16)), 16);
  Holders displaced_holders, inner_holders;
  void* volatile on_stack[Watch::copies];
  Watch displaced, inner, held_by_stack;
  make_copies([&](std::size_t index) {
    displaced_holders[index] = inside(displaced.add(GC_malloc(64)), 3);
    inner_holders[index] = inside(inner.add(GC_malloc(64)), 40);
    on_stack[index] = inside(held_by_stack.add(GC_malloc(64)), 40);
  });
  GC_gcollect();
  EXPECT_TRUE(displaced.are_all_alive());
  EXPECT_TRUE(inner.are_dead());
  EXPECT_TRUE(held_by_stack.are_all_alive());
  GC_reachable_here(on_stack);
}

TEST(LibgcMarking, AStaleWordBringsNoDeadObjectBack) {
  Holders neighbours, stale;
  std::vector<void*> dead_parents(Watch::copies);
  Watch children;
  make_copies([&](std::size_t index) {
    void** parent = new_words(9);
    parent[1] = neighbours[index] = children.add(new_words(9));
    dead_parents[index] = parent;
  });
  GC_gcollect();
  on_passing_thread([&] {
    for (std::size_t index = 0; index < Watch::copies; ++index) stale[index] = dead_parents[index];
  });
  neighbours.clear();
  GC_gcollect();
  EXPECT_TRUE(children.are_dead());
}

// Makes objects of `words` that lead to one object from word `seen`, and to another from `unseen`.
void expect_layout(const std::function<void*()>& make, std::size_t seen, std::size_t unseen) {
  Holders holders;
  Watch kept, lost;
  make_copies([&](std::size_t index) {
    auto** object = static_cast<void**>(holders[index] = make());
    object[seen] = kept.add(new_words());
    object[unseen] = lost.add(new_words());
  });
  GC_gcollect();
  EXPECT_TRUE(kept.are_all_alive());
  EXPECT_TRUE(lost.are_dead());
}

TEST(LibgcLayouts, TypedObjectsFollowTheirBitmaps) {
  for (const std::size_t seen : {0U, 1U, 61U, 62U, 64U, 190U}) {
    SCOPED_TRACE(seen);
    GC_word bitmap[3]{};
    GC_set_bit(bitmap, seen);
    const GC_descr descriptor = GC_make_descriptor(bitmap, seen + 2);
    expect_layout(
        [&] { return GC_malloc_explicitly_typed((seen + 2) * sizeof(void*), descriptor); }, seen,
        seen + 1);
  }
}

std::function<void*()> maker_of_kind(GC_word descriptor, GC_word first_word = 0) {
  GC_init();
  const auto kind = static_cast<int>(GC_new_kind(GC_new_free_list(), descriptor, 0, 1));
  return [=] {
    auto* object = static_cast<GC_word*>(GC_generic_malloc(48, kind));
    *object = first_word;
    return object;
  };
}

TEST(LibgcLayouts, KindsFollowEveryFormOfDescriptor) {
  constexpr GC_word third_word = GC_word{1} << 61 | GC_DS_BITMAP;
  expect_layout(maker_of_kind(16 | GC_DS_LENGTH), 1, 2);
  expect_layout(maker_of_kind(third_word), 2, 1);
  expect_layout(maker_of_kind(GC_DS_PER_OBJECT, third_word), 2, 1);
  static const GC_word type[] = {0, third_word};
  const auto indirect = GC_DS_PER_OBJECT - (sizeof(GC_word) + GC_INDIR_PER_OBJ_BIAS);
  expect_layout(maker_of_kind(indirect, reinterpret_cast<GC_word>(type)), 2, 1);
}

GC_ms_entry* mark_chosen_word(GC_word* object, GC_ms_entry* top, GC_ms_entry* limit, GC_word word) {
  return GC_MARK_AND_PUSH(reinterpret_cast<void*>(object[word]), top, limit, nullptr);
}

TEST(LibgcLayouts, AMarkProcedureGetsItsArgument) {
  GC_init();
  expect_layout(maker_of_kind(GC_MAKE_PROC(GC_new_proc(&mark_chosen_word), 4)), 4, 3);
}

TEST(LibgcCollections, TellTheClientOfTheirSteps) {
  static std::vector<int> heard;
  heard.reserve(100);
  GC_init();
  const Setting start{&GC_get_start_callback, &GC_set_start_callback, [] { heard.push_back(-1); }};
  const Setting steps{&GC_get_on_collection_event, &GC_set_on_collection_event,
                      [](GC_EventType step) { heard.push_back(step); }};
  const GC_word before = GC_get_gc_no();
  GC_gcollect();
  EXPECT_EQ(GC_get_gc_no(), before + 1);
  EXPECT_THAT(heard, testing::IsSupersetOf({-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
  EXPECT_EQ(heard.back(), GC_EVENT_END);
}

}  // namespace
}  // namespace tenure::test
