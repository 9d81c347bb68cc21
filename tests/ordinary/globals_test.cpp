// Global, static and thread-local variables are roots, in the program and in its libraries.
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <latch>
#include <optional>
#include <thread>

#include "api/heap.hpp"
#include "ordinary/variables.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

TENURE_COLLECTOR_SUITE(GlobalRoots);

using GlobalWords = std::array<void*, 200>;
GlobalWords zeroed_words;
GlobalWords initialized_words{&zeroed_words};
thread_local GlobalWords thread_words;

struct GlobalHolders {
  Ref<Node> ref;
  Slot slot;
  Value value;
  const long* member = nullptr;
  Vector<Ref<Node>> vector;
  HashMap<long, Ref<Node>> map;
};

std::size_t reachable_objects(Heap& heap) {
  std::size_t objects = 0;
  for (const CensusRow& row : heap.census()) objects += row.objects;
  return objects;
}

void expect_words_are_roots(Heap& heap, std::span<void*> words, std::size_t step = 1) {
  const KeptNodes nodes{words, step};
  shake(heap);
  ASSERT_TRUE(nodes.are_intact());
  EXPECT_STREQ(nodes.root_kind(heap), "global");
}

TEST_P(GlobalRoots, PointersKeepTheirObjects) {
  static GlobalWords in_function;
  Heap heap{options("--heap=16m --verify")};
  for (GlobalWords* words : {&zeroed_words, &initialized_words, &in_function, &thread_words}) {
    expect_words_are_roots(heap, *words);
  }
}

TEST_P(GlobalRoots, SlotsValuesAndContainersKeepTheirObjects) {
  static std::optional<GlobalHolders> held;
  ExactHeap heap{options("--heap=16m --verify")};
  heap.visit([] { held.emplace(); });
  // A slot in a global is never recoloured, so it is read after odd and even numbers of cycles.
  for (long round = 1; round <= 4; ++round) {
    heap.visit([&] {
      held->ref = make_lone_node(round);
      held->slot = make_lone_node(round);
      held->value = make_lone_node(round);
      held->member = &make_lone_node(round)->value;
      held->vector.push_back(make_lone_node(round));
      held->map[round] = make_lone_node(round);
    });
    for (long cycle = 0; cycle < round; ++cycle) heap.collect_young(), heap.collect();
    heap.visit([&] {
      make_garbage(16 * mib);
      EXPECT_EQ(held->ref->value, round);
      EXPECT_EQ(held->slot.get().as<Node>()->value, round);
      EXPECT_EQ(held->value.as<Node>()->value, round);
      EXPECT_EQ(*held->member, round);
      for (long made = 1; made <= round; ++made) {
        EXPECT_EQ(held->vector[static_cast<std::size_t>(made - 1)]->value, made);
        EXPECT_EQ(held->map.at(made)->value, made);
      }
    });
  }
  heap.visit([] { held.emplace(); });
  EXPECT_EQ(reachable_objects(heap), 0);
}

TEST_P(GlobalRoots, ASlotThatLeadsIntoAnotherHeapMayBeAssignedDuringAMarking) {
  static std::array<Ref<Node>, 20'000> slots;
  ExactHeap other{options()};
  other.visit([] { std::ranges::generate(slots, [] { return make<Node>(); }); });
  Heap heap{options()};
  const Root<Node> list = make_list(scaled(100'000));
  std::atomic<bool> is_done = false;
  std::jthread collector{[&] {
    while (!is_done) heap.collect();
  }};
  for (Ref<Node>& slot : slots) slot = nullptr, make_garbage(2 * kib);
  is_done = true;
  blocking([&] { collector.join(); });
  EXPECT_TRUE(is_intact_list(list, scaled(100'000)));
}

TEST_P(GlobalRoots, EachHeapFindsItsOwnObjects) {
  ExactHeap first{options()};
  ExactHeap second{options()};
  const auto in_first = first.visit([] { return KeptNodes{zeroed_words}; });
  const auto in_second = second.visit([] { return KeptNodes{initialized_words}; });
  shake(first);
  shake(second);
  EXPECT_TRUE(in_first.are_intact());
  EXPECT_TRUE(in_second.are_intact());
  EXPECT_EQ(reachable_objects(first), zeroed_words.size());
}

TEST_P(GlobalRoots, AGuardPageInAGlobalIsPassedOver) {
  constexpr std::size_t widest_page = 64 * kib;
  static std::array<void*, 3 * widest_page / sizeof(void*)> words;
  const gc::Address guard = round_up(gc::address_of(&words[200]), widest_page);
  Heap heap{options()};
  const KeptNodes before{std::span{words}.first(200)};
  const KeptNodes after{std::span{words}.last(200)};
  ASSERT_EQ(mprotect(gc::pointer_at(guard), 1, PROT_NONE), 0);
  shake(heap);
  mprotect(gc::pointer_at(guard), 1, PROT_READ | PROT_WRITE);
  EXPECT_TRUE(before.are_intact());
  EXPECT_TRUE(after.are_intact());
}

TEST_P(GlobalRoots, TheLibrarysOwnTablesAreNotRead) {
  Heap heap{options()};
  const gc::Range reserve = reserve::fixed_memory();
  const auto in_reserve = std::span{gc::pointer_at<void*>(reserve.end) - 1, 1};
  const KeptNodes node{in_reserve};
  EXPECT_STREQ(node.root_kind(heap), "stack");
}

TEST_P(GlobalRoots, TheAllocationPointerIsNoRoot) {
  Heap heap{options()};
  EXPECT_STREQ(heap.path_to(make<Node>()).at(0).root_kind, "stack");
}

TEST_P(GlobalRoots, ALibraryThatIsLoadedLaterHasRoots) {
  Heap heap{options()};
  heap.collect();
  for (const char* path : {TENURE_PLAIN_LIBRARY, TENURE_INITIAL_EXEC_LIBRARY,
                           TENURE_FIXED_ADDRESS_LIBRARY, TENURE_LARGE_LIBRARY}) {
    SCOPED_TRACE(path);
    const LoadedLibrary library{path};
    for (const std::span<void*> words : {library.globals(), library.thread_locals()}) {
      expect_words_are_roots(heap, words, 1 + words.size() / 1000);
    }
  }
  shake(heap);
}

TEST_P(GlobalRoots, ALibraryInANamespaceOfItsOwnHasRoots) {
  if (under_asan || under_tsan) GTEST_SKIP() << "a sanitizer's runtime cannot be loaded twice";
  Heap heap{options()};
  const LoadedLibrary library{dlmopen(LM_ID_NEWLM, TENURE_PLAIN_LIBRARY, RTLD_NOW)};
  expect_words_are_roots(heap, library.globals());
  expect_words_are_roots(heap, library.thread_locals());
}

TEST_P(GlobalRoots, ThreadLocalsOfAWaitingThreadKeepTheirObjects) {
  Heap heap{options()};
  const LoadedLibrary plain{TENURE_PLAIN_LIBRARY};
  const LoadedLibrary initial_exec{TENURE_INITIAL_EXEC_LIBRARY};
  std::latch filled{2};
  std::latch shaken{1};
  run_on_threads(heap, 3, [&](std::size_t index) {
    if (index == 0) {
      blocking([&] { filled.wait(); });
      shake(heap);
      return shaken.count_down();
    }
    const std::array kept{KeptNodes{thread_words}, KeptNodes{plain.thread_locals()},
                          KeptNodes{initial_exec.thread_locals()}};
    blocking([&] { filled.count_down(), shaken.wait(); });
    for (const KeptNodes& nodes : kept) {
      ASSERT_TRUE(nodes.are_intact());
      EXPECT_STREQ(nodes.root_kind(heap), "global");
    }
  });
}

TEST_P(GlobalRoots, ThreadLocalsKeepTheirObjectsUntilTheThreadExits) {
  ExactHeap heap{options()};
  std::thread{[&] {
    heap.visit([] { thread_words[0] = make<Node>(nullptr, 42); });
    shake(heap);
    EXPECT_EQ(static_cast<const Node*>(thread_words[0])->value, 42);
    EXPECT_EQ(reachable_objects(heap), 1);
  }}.join();
  EXPECT_EQ(reachable_objects(heap), 0);
}

TEST_P(GlobalRoots, AChildOfAForkKeepsOnlyItsOwnThreadLocals) {
  if (under_emulator) GTEST_SKIP() << "qemu-user starts no thread in the child of a fork";
  if (under_tsan) GTEST_SKIP() << "it allows no threads in the child of a fork";
  ExactHeap heap{options()};
  const auto own = heap.visit([] { return KeptNodes{std::span{thread_words}.first(1)}; });
  std::latch filled{1};
  std::latch forked{1};
  const std::jthread other{[&] {
    const auto nodes = heap.visit([] { return KeptNodes{thread_words}; });
    filled.count_down();
    forked.wait();
  }};
  filled.wait();
  EXPECT_TRUE(heap.visit([&] {
    return holds_in_child([&] {
      // It is likely to get the stack of the other, and so the place of its variables.
      std::thread{[&] { heap.visit([] {}); }}.join();
      shake(heap);
      return own.are_intact() && reachable_objects(heap) < thread_words.size();
    });
  }));
  forked.count_down();
}

TEST_P(GlobalRoots, TheLoadersLockHoldsUpNoCollection) {
  Heap heap{options()};
  const LoadedLibrary library{TENURE_PLAIN_LIBRARY};
  const KeptNodes nodes{library.globals()};
  std::array<std::latch, 2> steps{std::latch{1}, std::latch{1}};
  const auto hold_lock = [](dl_phdr_info*, std::size_t, void* context) {
    auto* const step = static_cast<std::latch*>(context);
    step[0].count_down();
    step[1].wait();
    return 1;
  };
  const std::jthread holder{[&] { dl_iterate_phdr(hold_lock, steps.data()); }};
  blocking([&] { steps[0].wait(); });
  shake(heap);
  steps[1].count_down();
  EXPECT_TRUE(nodes.are_intact());
}

TEST_P(GlobalRoots, LibrariesMayComeAndGoDuringAPause) {
  Heap heap{options("--heap=16m --poison")};
  std::atomic<bool> is_done = false;
  const auto churn = [&](const char* path) {
    while (!is_done) LoadedLibrary{path}.globals().back() = nullptr;
  };
  const std::array churners{std::jthread{churn, TENURE_LARGE_LIBRARY},
                            std::jthread{churn, TENURE_FIXED_ADDRESS_LIBRARY}};
  for (int round = 0; round < scaled(100); ++round) {
    // Loaded anew, so that it often follows one of those in the loader's list.
    const LoadedLibrary library{TENURE_PLAIN_LIBRARY};
    const KeptNodes nodes{library.globals()};
    heap.collect_young();
    heap.collect();
    EXPECT_TRUE(nodes.are_intact());
  }
  is_done = true;
}

TEST_P(GlobalRoots, ALibraryHasRootsWhenNoDescriptorIsLeft) {
  if (under_asan) GTEST_SKIP() << "UBSan needs a pipe to check a virtual call";
  Heap heap{options()};
  const LoadedLibrary library{TENURE_LARGE_LIBRARY};
  const KeptNodes globals{library.globals(), 1000};
  const KeptNodes thread_locals{library.thread_locals(), 1000};
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  shake(heap);
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_TRUE(globals.are_intact());
  EXPECT_TRUE(thread_locals.are_intact());
}

}  // namespace
}  // namespace tenure::test
