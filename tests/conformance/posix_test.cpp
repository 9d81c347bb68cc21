// What POSIX promises a program about its threads holds with a heap in the process.
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "support/collectors.hpp"
#include "support/folder.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Runs `work` on a thread that has been cancelled, and says whether that ended it.
template <class Work>
bool ends_by_cancellation(Work work) {
  const auto run = [](void* context) -> void* {
    pthread_cancel(pthread_self());
    (*static_cast<Work*>(context))();
    return nullptr;
  };
  pthread_t thread{};
  void* result = nullptr;
  if (pthread_create(&thread, nullptr, run, &work) != 0) return false;
  blocking([&] { pthread_join(thread, &result); });
  return result == PTHREAD_CANCELED;
}

TENURE_COLLECTOR_SUITE(Posix);

TEST_P(Posix, NoCallIsACancellationPoint) {
  const Folder folder;
  const std::string flags =
      options("--memory=8g --delay-every=1000 --log-file=") + folder.path("log").string();
  const std::string recording = folder.path("jfr");
  bool has_finished = false;
  EXPECT_TRUE(ends_by_cancellation([&] {
    {
      Heap heap{flags};
      heap.start_finalizer_thread();
      heap.start_recording(recording);
      make_garbage(40 * mib);
      heap.collect();
      heap.stop_recording();
      heap.start_recording(recording);
    }
    has_finished = true;
    pthread_testcancel();
  }));
  EXPECT_TRUE(has_finished);
}

TEST_P(Posix, AWaitInsideBlockingCanBeCancelled) {
  Heap heap{options()};
  const Node* list = make_list(1'000);
  EXPECT_TRUE(ends_by_cancellation([&] {
    if (tenure_attach(heap.handle()) == TENURE_OK) {
      tenure_blocking([](void*) { pthread_testcancel(); }, nullptr);
    }
  }));
  shake(heap);
  EXPECT_EQ(heap.statistics().attached_threads, 1U);
  EXPECT_TRUE(is_intact_list(list, 1'000));
}

TEST_P(Posix, ErrnoSurvivesPauses) {
  Heap heap{options()};
  std::atomic<bool> is_done = false;
  run_on_threads(heap, 2, [&](std::size_t index) {
    if (index == 0) {
      for (int count = 0; count < scaled(1'000); ++count) heap.collect_young();
      is_done = true;
    }
    const Node* list = make_list(2);
    while (!is_done) {
      blocking([] { return close(-1); });
      ASSERT_EQ(errno, EBADF);
      keep_alive(list->next.get());
      poll();
      ASSERT_EQ(errno, EBADF);
    }
  });
}

TEST_P(Posix, ErrnoSurvivesAllocation) {
  const Folder sysroot;  // Its limit file is missing, so each look for one fails.
  sysroot.write("proc/self/cgroup", "0::/\n");
  sysroot.write("proc/self/mountinfo", "1 0 0:1 / /cg rw - cgroup2 none rw\n");
  const Heap heap{options("--sysroot=" + sysroot.root())};
  errno = EDOM;
  make_garbage(40 * mib);
  EXPECT_EQ(errno, EDOM);
}

cpu_set_t cpus_of_thread(pid_t thread) {
  cpu_set_t cpus{};
  sched_getaffinity(thread, sizeof cpus, &cpus);
  return cpus;
}

TEST_P(Posix, APinnedThreadDoesNotConfineTheThreadsThatItStarts) {
  const cpu_set_t all = cpus_of_thread(0);
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "there is only one CPU";
  const Folder folder;
  Heap heap{options("--heap=64m")};
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  heap.start_finalizer_thread();
  heap.start_recording(folder.path("jfr"));
  const Root list{make_list(100'000)};
  shake(heap);
  ASSERT_EQ(sched_setaffinity(0, sizeof all, &all), 0);

  int own_threads = 0;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    const std::string name = read_file(task.path() / "comm");
    if (!name.starts_with("tenure-")) continue;
    ++own_threads;
    const cpu_set_t cpus = cpus_of_thread(std::stoi(task.path().filename()));
    EXPECT_TRUE(CPU_EQUAL(&cpus, &all)) << name;
  }
  EXPECT_GE(own_threads, collector() == "serial" ? 2 : 3);
}

std::atomic<int> faults_handled = 0;

TEST(OwnThreads, TakeTheSignalsOfTheirFaultsAndNoOthers) {
  static constexpr std::array faults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
  static std::atomic<bool> has_run = false;
  struct Faulty {
    ~Faulty() {
      for (const int fault : faults) {
        const auto before = std::signal(fault, [](int) { ++faults_handled; });
        raise(fault);
        std::signal(fault, before);
      }
      sigset_t blocked;
      pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
      for (const int other : {SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGALRM, SIGUSR1}) {
        EXPECT_EQ(sigismember(&blocked, other), 1) << other;
      }
      has_run = true;
    }
  };
  ExactHeap heap{"--heap=4m"};
  heap.start_finalizer_thread();
  heap.visit([] { make<Faulty>(); });
  heap.collect();
  ASSERT_TRUE(eventually([] { return has_run.load(); }));
  EXPECT_EQ(faults_handled, faults.size());
}

TEST_P(Posix, TheDefaultMaximumFollowsUlimits) {
  if (is_instrumented) GTEST_SKIP() << "sanitizers map terabytes, and qemu-user ignores the limit";
  const auto fill_under = [](int resource, std::size_t bytes) {
    const rlimit limit{bytes, bytes};
    setrlimit(resource, &limit);
    const Heap heap{options("--cpus=2")};
    const Node* list = make_list(1'000'000);
    make_garbage(2 * heap.statistics().max_heap_bytes);
    std::_Exit(is_intact_list(list, 1'000'000) ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process has nothing mapped yet.
  EXPECT_EXIT(fill_under(RLIMIT_AS, 1024 * mib), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(fill_under(RLIMIT_DATA, 256 * mib), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tenure::test
