// The library as a guest: signals, threads, forks, limits, files, and other heaps in the process.
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <latch>

#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Each signal's handler and flags, and whether this thread blocks it; then the CPUs it may use.
std::vector<std::uintptr_t> host_settings() {
  std::vector<std::uintptr_t> settings;
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (under_tsan && signal == SIGRTMAX - 3) continue;  // TSan knows our handler by this one.
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0) continue;  // The C library keeps a few.
    settings.push_back(reinterpret_cast<std::uintptr_t>(action.sa_handler));
    settings.push_back(action.sa_flags);
    settings.push_back(sigismember(&blocked, signal));
  }
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) settings.push_back(CPU_ISSET(cpu, &cpus));
  return settings;
}

TENURE_COLLECTOR_SUITE(Guest);

TEST_P(Guest, NeedsNoSignalAndInterruptsNoSleep) {
  const auto host_handler = std::signal(SIGSEGV, [](int) { std::abort(); });
  std::thread{[] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    const std::vector<std::uintptr_t> before = host_settings();
    Heap heap{options()};
    std::atomic<bool> is_done = false;
    run_on_threads(heap, 2, [&](std::size_t index) {
      const Node* list = make_list(100);
      if (index == 0) {
        for (int count = 0; count < scaled(1'000); ++count) heap.collect();
        is_done = true;
      }
      while (!is_done) EXPECT_EQ(blocking([] { return usleep(20'000); }), 0);
      EXPECT_TRUE(is_intact_list(list, 100));
      EXPECT_EQ(host_settings(), before);
    });
    EXPECT_EQ(host_settings(), before);
  }}.join();
  std::signal(SIGSEGV, host_handler);
}

TEST_P(Guest, StartsNoThreadUntilItNeedsOneAndPrintsNothing) {
  const CapturedStderr printed;
  const std::size_t before = thread_count();
  Heap heap{options("--heap=64m")};
  const Node* list = make_list(1'000);
  EXPECT_LE(thread_count(), before);
  shake(heap);
  if (collector() == "serial") {
    EXPECT_LE(thread_count(), before);
  }
  EXPECT_TRUE(is_intact_list(list, 1'000));
  EXPECT_EQ(printed.text(), "");
}

TEST_P(Guest, OptionsInCodeOverrideTheEnvironment) {
  setenv("TENURE_OPTIONS", options("--heap=6m").c_str(), 1);
  const Heap plain;
  const Heap overridden{Options{.heap = 8 * mib}};
  unsetenv("TENURE_OPTIONS");
  EXPECT_EQ(plain.collector_name(), collector());
  EXPECT_EQ(plain.statistics().max_heap_bytes, 6 * mib);
  EXPECT_EQ(overridden.collector_name(), collector());
  EXPECT_EQ(overridden.statistics().max_heap_bytes, 8 * mib);
}

TEST_P(Guest, FitsUnderAnAddressSpaceLimitOrSaysWhyNot) {
  if (is_instrumented) GTEST_SKIP() << "sanitizers map terabytes, and qemu-user ignores the limit";
  const auto run_under_limit = [] {
    const rlimit limit{1024 * mib, 1024 * mib};
    setrlimit(RLIMIT_AS, &limit);
    Heap heap{options("--heap=64m")};
    const Node* list = make_list(1'000'000);
    shake(heap);
    std::fputs(message_of<OutOfMemory>([] { const Heap vast{options("--heap=8g")}; }).c_str(),
               stderr);
    std::_Exit(is_intact_list(list, 1'000'000) ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process has nothing mapped yet.
  EXPECT_EXIT(run_under_limit(), testing::ExitedWithCode(0), "8 GiB.*address.space limit.*1 GiB");
}

/// A file that is deleted with this object.
struct ScratchFile {
  ~ScratchFile() { unlink(path.c_str()); }
  std::string path = testing::TempDir() + "tenure-conformance-" + std::to_string(getpid());
};

/// Whether the text is a run of whole chunks, each of which says how long it is.
bool is_whole_recording(std::string_view text) {
  do {
    if (text.size() < 16 || !text.starts_with("FLR")) return false;
    std::size_t bytes = 0;
    for (const char digit : text.substr(8, 8))
      bytes = bytes << 8 | static_cast<unsigned char>(digit);
    if (bytes == 0 || bytes > text.size()) return false;
    text.remove_prefix(bytes);
  } while (!text.empty());
  return true;
}

TEST_P(Guest, RecordsBetweenStartAndStop) {
  const ScratchFile file;
  Heap heap{options()};
  EXPECT_THROW(heap.start_recording(file.path + "/in/no/folder"), std::exception);
  heap.start_recording(file.path);
  shake(heap);
  heap.stop_recording();
  const std::string recorded = read_file(file.path);
  EXPECT_TRUE(is_whole_recording(recorded));
  shake(heap);
  heap.stop_recording();
  EXPECT_EQ(read_file(file.path), recorded);
}

TEST_P(Guest, EachForkedChildCanCollectWhileTheParentGoesOn) {
  if (under_tsan) GTEST_SKIP() << "TSan cannot start threads in the child of a threaded process";
  if (under_emulator) GTEST_SKIP() << "qemu-user can deadlock in the child of a threaded process";
  constexpr long length = 10'000;
  const ScratchFile file;
  Heap heap{options("--heap=8m --record=" + file.path)};
  const Root list{make_list(length)};
  const auto act_as_child = [&] {
    heap.collect();
    make_garbage(mib);
    heap.collect_young();
    heap.verify();
    const bool is_sound = is_intact_list(list, length) && heap.statistics().attached_threads == 1;
    list->next = nullptr;
    keep_alive(make<std::array<char, 7777>>());
    heap.stop_recording();
    std::_Exit(is_sound ? 0 : 1);
  };
  std::atomic<bool> is_done = false;
  run_on_threads(heap, 5, [&](std::size_t index) {
    for (int count = 0; index == 0 && count < scaled(200); ++count) {
      const pid_t child = fork();
      if (child == 0) act_as_child();
      int status = -1;
      blocking([&] { waitpid(child, &status, 0); });
      EXPECT_EQ(status, 0);
    }
    if (index == 0) is_done = true;
    while (!is_done) {
      const Node* own = make_list(10'000);
      blocking([] { usleep(1'000); });  // Leaves some processor time for the children.
      ASSERT_TRUE(is_intact_list(own, 10'000));
    }
  });
  EXPECT_TRUE(is_intact_list(list, length));
  heap.stop_recording();
  EXPECT_TRUE(is_whole_recording(read_file(file.path)));
  EXPECT_EQ(read_file(file.path).find("7777>"), std::string::npos);  // The children's own type.
}

TENURE_COLLECTOR_SUITE(SeveralHeaps);

TEST_P(SeveralHeaps, ShareNeitherPausesNorSettings) {
  ExactHeap busy{options("--heap=4m --collect-every=100")};
  ExactHeap quiet{options("--heap=8m")};
  std::latch is_attached{1};
  std::latch is_done{1};
  const std::jthread never_polls{[&] {
    const Attach guard{quiet};
    const Node* list = make_list(1'000);
    is_attached.count_down();
    is_done.wait();
    EXPECT_TRUE(is_intact_list(list, 1'000));
  }};
  is_attached.wait();
  busy.visit([] { make_list(1'000); });
  busy.collect();
  is_done.count_down();
  EXPECT_GT(busy.statistics().pause_count, 1);
  EXPECT_EQ(quiet.statistics().pause_count, 0);
  EXPECT_EQ(busy.statistics().max_heap_bytes, 4 * mib);
  EXPECT_EQ(quiet.statistics().max_heap_bytes, 8 * mib);
}

TEST_P(SeveralHeaps, AThreadInASecondHeapKeepsItsObjectsInTheFirst) {
  Heap outer{options("--heap=8m --poison")};
  const Node* outer_list = make_list(1'000);
  {
    Heap inner{"--collector=serial --heap=4m --poison"};
    EXPECT_EQ(tenure_current_heap(), inner.handle());
    const Node* inner_list = make_list(2'000);
    std::thread{[&] { shake(outer); }}.join();
    shake(outer);
    shake(inner);
    EXPECT_TRUE(is_intact_list(inner_list, 2'000));
  }
  EXPECT_EQ(tenure_current_heap(), outer.handle());
  EXPECT_TRUE(is_intact_list(outer_list, 1'000));
}

TEST_P(SeveralHeaps, ComeAndGoWithoutLeaking) {
  const auto come_and_go = [](int times) {
    const auto part = [=] {
      for (int count = 0; count < times; ++count) {
        Heap heap{options("--heap=4m")};
        heap.start_finalizer_thread();
        const Root list{make_list(10'000)};
        make<std::string>(100, 'x');
        make_garbage(5 * mib);  // A collection may still be under way when the heap goes.
        ASSERT_TRUE(is_intact_list(list, 10'000));
      }
    };
    const std::jthread one{part};
    const std::jthread other{part};
  };
  come_and_go(5);  // The C library keeps stacks and arenas for threads to come.
  const std::size_t threads = thread_count();
  const std::size_t resident = resident_bytes();
  const std::size_t malloced = mallinfo2().uordblks;
  come_and_go(scaled(100));
  EXPECT_TRUE(eventually([&] { return thread_count() <= threads; }));
  EXPECT_LT(mallinfo2().uordblks, malloced + 32 * kib);
  if (!is_instrumented) {
    EXPECT_LT(resident_bytes(), resident + 4 * mib);
  }
}

}  // namespace
}  // namespace tenure::test
