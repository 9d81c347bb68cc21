// A large data segment costs a young pause only what has changed, and loses no object by that.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>
#include <optional>
#include <random>

#include "api/heap.hpp"
#include "ordinary/variables.hpp"
#include "platform/write_watch.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

std::array<void*, 16 * mib / sizeof(void*)> large_words;

class LargeGlobals : public EveryCollector {
 protected:
  static constexpr std::size_t words_in_page = 4 * kib / sizeof(void*);
  // For the small segments, which every pause reads.
  static constexpr std::size_t small_bytes = mib;

  void SetUp() override { wipe(); }
  void TearDown() override { wipe(); }

  // It leaves the pages untouched, whatever an earlier heap has read.
  static void wipe() {
    const gc::Range pages = pages_of(large_words);
    std::fill(large_words.data(), gc::pointer_at<void*>(pages.begin), nullptr);
    std::fill(gc::pointer_at<void*>(pages.end), std::to_address(large_words.end()), nullptr);
    madvise(gc::pointer_at(pages.begin), pages.size(), MADV_DONTNEED);
  }

  static gc::Range pages_of(std::span<void*> words) {
    return gc::whole_pages_in(gc::Range::sized(gc::address_of(words.data()), words.size_bytes()));
  }

  static bool kernel_tracks_writes() {
    const gc::Mapping memory{mib};
    gc::PageSet written{memory.range()};
    return gc::WriteWatch{memory.range()}.take_written({}, written);
  }

  static void fill_with_numbers(std::span<void*> words) {
    std::mt19937_64 random;
    for (void*& word : words) word = gc::pointer_at(random() | std::uint64_t{1} << 63);
  }

  static std::size_t read_by_young_pause(Heap& heap) {
    heap.collect_young();
    return heap.handle()->roots().globals().bytes_read();
  }

  /// Stores young objects in pages that the heap has already read.
  static bool new_objects_survive(Heap& heap) {
    const Attach guard{heap};
    const KeptNodes nodes{large_words, 7 * words_in_page + 1};
    heap.collect_young();
    make_garbage(16 * mib);
    return nodes.are_intact();
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(LargeGlobals);

TEST_P(LargeGlobals, UntouchedPagesStayUntouched) {
  if (under_emulator) GTEST_SKIP() << "its page map is of other addresses";
  Heap heap{options()};
  shake(heap);
  std::size_t touched = 0;
  gc::for_each_touched(pages_of(large_words), 4 * kib, gc::ProcessLife::current(),
                       [&](gc::Address) { touched += 4 * kib; });
  EXPECT_LE(touched, 4 * mib);  // A neighbour may have brought in a huge page at either end.
}

TEST_P(LargeGlobals, AYoungPauseReadsOnlyWhatWasWritten) {
  if (!kernel_tracks_writes()) GTEST_SKIP() << "the kernel does not track writes";
  Heap heap{options()};
  const LoadedLibrary library{TENURE_LARGE_LIBRARY};
  for (const std::span words :
       {std::span<void*>{large_words}, library.globals(), library.thread_locals()}) {
    fill_with_numbers(words);
  }
  heap.collect_young();
  EXPECT_LT(read_by_young_pause(heap), small_bytes);
  EXPECT_TRUE(new_objects_survive(heap));
  heap.collect();
  EXPECT_LT(read_by_young_pause(heap), small_bytes);
}

TEST_P(LargeGlobals, AYoungPausePassesOverPointersToOldObjects) {
  if (!kernel_tracks_writes()) GTEST_SKIP() << "the kernel does not track writes";
  Heap heap{options("--heap=64m")};
  const KeptNodes nodes{large_words, words_in_page / 4};
  // The nodes lie far apart, on pages that would be copied if they could be.
  for (int age = 0; age <= gc::old_age; ++age) make_garbage(mib), heap.collect_young();
  EXPECT_LT(read_by_young_pause(heap), small_bytes);
  heap.collect();
  heap.collect_young();
  EXPECT_LT(read_by_young_pause(heap), small_bytes);
  shake(heap);
  EXPECT_TRUE(nodes.are_intact());
}

TEST_P(LargeGlobals, AnUnwrittenPageIsReadWhileItLeadsToYoungObjects) {
  Heap heap{options("--heap=16m --poison")};
  const KeptNodes nodes{large_words, 7 * words_in_page};
  for (int age = 0; age <= gc::old_age; ++age) heap.collect_young();
  EXPECT_TRUE(nodes.are_intact());
}

TEST_P(LargeGlobals, AnOldObjectThatACompactionMakesYoungIsKept) {
  ExactHeap heap{options("--heap=16m --poison")};
  void*& word = large_words[large_words.size() / 2];
  Root<Node> neighbours;
  heap.visit([&] {
    for (int count = 0; count < 40'000; ++count) {
      neighbours = make<Node>(neighbours.get());
      if (count == 20'000) word = make<Node>(nullptr, 42);
    }
  });
  heap.collect();
  heap.collect_young();
  heap.visit([&] { neighbours = nullptr; });
  heap.collect();
  heap.collect_young();
  EXPECT_EQ(static_cast<const Node*>(word)->value, 42);
}

TEST_P(LargeGlobals, EveryHeapLearnsOfEveryWrite) {
  ExactHeap heap{options()};
  ExactHeap other{options()};
  heap.collect_young();
  other.collect_young();
  const auto nodes = heap.visit([] { return KeptNodes{large_words, 7 * words_in_page}; });
  other.collect_young();
  shake(heap);
  EXPECT_TRUE(nodes.are_intact());
  if (!kernel_tracks_writes()) return;
  other.collect_young();
  EXPECT_LT(read_by_young_pause(other), small_bytes);
}

TEST_P(LargeGlobals, AHeapSeesWritesFromBeforeItsFirstPause) {
  Heap heap{options()};
  fill_with_numbers(large_words);
  heap.collect_young();
  ExactHeap later{options()};
  const auto nodes = later.visit([] { return KeptNodes{std::span{large_words}.subspan(1), 9973}; });
  heap.collect_young();  // Takes the kernel's word of those writes before `later` is watching.
  shake(later);
  EXPECT_TRUE(nodes.are_intact());
}

TEST_P(LargeGlobals, TheKernelMayWriteToAWatchedPage) {
  Heap heap{options()};
  fill_with_numbers(large_words);
  heap.collect_young();
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  void** const word = &large_words[large_words.size() / 2];
  void* const node = make<Node>();
  EXPECT_EQ(write(ends[1], &node, sizeof node), sizeof node);
  EXPECT_EQ(read(ends[0], word, sizeof node), sizeof node);
  EXPECT_STREQ(heap.path_to(node).at(0).root_kind, "global");
  close(ends[0]), close(ends[1]);
}

TEST_P(LargeGlobals, AChildAndItsParentEachSeeTheirOwnWrites) {
  if (under_emulator) GTEST_SKIP() << "qemu-user starts no thread in the child of a fork";
  if (under_tsan) GTEST_SKIP() << "it allows no threads in the child of a fork";
  Heap heap{options()};
  fill_with_numbers(large_words);
  heap.collect_young();
  const KeptNodes nodes{std::span{large_words}.subspan(1), 7 * words_in_page + 1};
  EXPECT_TRUE(holds_in_child([&] { return new_objects_survive(heap) && nodes.are_intact(); }));
  EXPECT_TRUE(new_objects_survive(heap));
  EXPECT_TRUE(nodes.are_intact());
}

TEST_P(LargeGlobals, TheProgramMayCloseTheDescriptorAndReuseItsNumber) {
  if (!kernel_tracks_writes()) GTEST_SKIP() << "the kernel does not track writes";
  int number = -1;
  {
    Heap heap{options()};
    fill_with_numbers(large_words);
    heap.collect_young();
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
      std::error_code closed;
      if (read_symlink(entry, closed) != "anon_inode:[userfaultfd]") continue;
      number = std::stoi(entry.path().filename());
    }
    ASSERT_EQ(dup2(STDERR_FILENO, number), number);
    EXPECT_TRUE(new_objects_survive(heap));
    heap.collect();
    EXPECT_LT(read_by_young_pause(heap), small_bytes);
  }
  EXPECT_EQ(close(number), 0);
}

TEST_P(LargeGlobals, AFilterThatKillsForUnusualCallsIsNotProvoked) {
  if (is_instrumented) GTEST_SKIP() << "the filter would apply to the instrumentation too";
  Heap heap{options()};
  const LoadedLibrary library{TENURE_PLAIN_LIBRARY};
  const KeptNodes nodes{library.globals()};
  fill_with_numbers(large_words);
  heap.collect_young();
  EXPECT_TRUE(holds_in_child([&] {
    std::array<sock_filter, 6> rules{
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
         BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_userfaultfd, 3, 0),
         BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ioctl, 2, 0),
         BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_process_vm_readv, 1, 0),
         BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)}};
    const sock_fprog filter{rules.size(), rules.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0 && new_objects_survive(heap) &&
           nodes.are_intact();
  }));
}

}  // namespace
}  // namespace tenure::test
