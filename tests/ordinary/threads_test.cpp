// Threads that keep no rule: they block anywhere, and never poll.
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <mutex>
#include <thread>
#include <variant>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Ends the sleep of the thread that makes it with SIGUSR1, once a collection has found it asleep.
class Waker {
 public:
  explicit Waker(Heap& heap)
      : thread_{[this, &heap, sleeper = pthread_self(), id = gettid()] {
          EXPECT_TRUE(eventually([&] { return is_ready_ && is_sleeping(id); }));
          heap.collect();
          pthread_kill(sleeper, SIGUSR1);
        }} {}

  /// An earlier signal could find the thread unprepared, or fail to end a sleep that has not begun.
  void sleep() {
    is_ready_ = true;
    ::sleep(200);
  }

 private:
  std::atomic<bool> is_ready_ = false;
  std::jthread thread_;
};

class UnrulyThread : public EveryCollector {
 protected:
  /// Runs `wait`, which must last until `is_done_`, while another thread collects in every way.
  template <class Wait>
  void keeps_a_list_through(Wait wait) {
    const Node* list = make_list(1'000);
    std::jthread collector{[&] {
      shake(heap_);
      is_done_ = true;
    }};
    wait();
    collector.join();
    EXPECT_TRUE(is_intact_list(list, 1'000));
  }
  static void spin() {
    while (!is_done_) continue;
  }

  Heap heap_{options("--heap=8m --poison")};
  static inline std::atomic<bool> is_done_;

 private:
  void SetUp() override { is_done_ = false; }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(UnrulyThread);

TEST_P(UnrulyThread, KeepsANumberThatTookThePlaceOfItsLastStore) {
  struct Cell {
    std::variant<long, Ref<Node>> content;
    // A small object would stay young while the stack holds it, and never be remembered.
    std::array<char, 300 * kib> padding;
  };
  auto* cell = make<Cell>();
  for (int age = 0; age < 20; ++age) heap_.collect_young();
  keeps_a_list_through([&] {
    cell->content.emplace<Ref<Node>>() = nullptr;
    cell->content = 100'000'000'000;
    spin();
  });
  EXPECT_EQ(std::get<long>(cell->content), 100'000'000'000);
}

TEST_P(UnrulyThread, MayUnmapARootRangeJustBeforeItRemovesIt) {
  keeps_a_list_through([&] {
    for (; !is_done_; tenure::poll()) {
      void* memory = mmap(nullptr, mib, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      const RootRange range{heap_, memory, mib};
      munmap(memory, mib);
      const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{2};
      while (std::chrono::steady_clock::now() < end) continue;
    }
  });
}

TEST_P(UnrulyThread, MayUseTheHeapInAHandlerThatEndsItsSleep) {
  if (under_tsan) GTEST_SKIP() << "TSan reports any malloc in a handler";
  static bool was_intact = false;
  const auto usual =
      std::signal(SIGUSR1, [](int) { was_intact = is_intact_list(make_list(100'000), 100'000); });
  Waker{heap_}.sleep();
  std::signal(SIGUSR1, usual);
  EXPECT_TRUE(std::exchange(was_intact, false));
}

TEST_P(UnrulyThread, ComputesWithNoSafepoint) { keeps_a_list_through(spin); }

TEST_P(UnrulyThread, JoinsTheThreadThatCollects) {
  keeps_a_list_through([] {});
}

TEST_P(UnrulyThread, HasBlockedEverySignal) {
  if (under_tsan) GTEST_SKIP() << "TSan allows only a signal that can be blocked";
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  keeps_a_list_through(spin);
  pthread_sigmask(SIG_SETMASK, &before, &all);
  EXPECT_TRUE(sigismember(&all, SIGUSR1) && sigismember(&all, SIGRTMIN + 1));
}

TEST_P(UnrulyThread, KeepsItsErrno) {
  keeps_a_list_through([] {
    errno = EDOM;
    spin();
    EXPECT_EQ(errno, EDOM);
  });
}

TEST_P(UnrulyThread, SpinsInAHandlerOnAnotherStack) {
  if (under_emulator) GTEST_SKIP() << "qemu-user leaves no gap below the first stack";
  if (under_tsan) GTEST_SKIP() << "TSan runs no handler inside another";
  std::vector<char> stack(256 * kib);
  const stack_t alternate{stack.data(), 0, stack.size()};
  stack_t before{};
  sigaltstack(&alternate, &before);
  struct sigaction action {};
  action.sa_handler = [](int) { spin(); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  keeps_a_list_through([] { raise(SIGUSR1); });
  sigaltstack(&before, nullptr);
}

TEST_P(UnrulyThread, JumpsOutOfItsSleepAndGoesOn) {
  if (under_tsan) GTEST_SKIP() << "TSan runs no handler inside another";
  static sigjmp_buf woken;
  signal(SIGUSR1, [](int) { siglongjmp(woken, 1); });
  Waker waker{heap_};
  if (sigsetjmp(woken, 1) == 0) waker.sleep();
  keeps_a_list_through(spin);
}

TEST_P(UnrulyThread, ComputesOnAFiber) {
  if (is_instrumented) GTEST_SKIP() << "a sanitizer would have to be told of the switch";
  std::vector<char> stack(256 * kib);
  Fiber fiber{stack.data(), stack.size()};
  ucontext_t home{};
  ucontext_t away{};
  getcontext(&away);
  away.uc_stack = {stack.data(), 0, stack.size()};
  away.uc_link = &home;
  void (*const body)() = [] {
    const Node* list = make_list(500);
    spin();
    EXPECT_TRUE(is_intact_list(list, 500));
  };
  makecontext(&away, body, 0);
  keeps_a_list_through([&] { fiber.switch_to([&] { swapcontext(&home, &away); }); });
}

TEST_P(UnrulyThread, SleepsThroughManyPausesWithoutBeingWoken) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const auto wakings = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  };
  const std::jthread collector{[&] {
    for (int count = 0; count < 200; ++count) heap_.collect_young();
    close(ends[1]);
  }};
  const long before = wakings();
  pollfd closed{ends[0], POLLIN, 0};
  EXPECT_EQ(::poll(&closed, 1, 200'000), 1);
  EXPECT_TRUE(under_tsan || wakings() - before < 20) << wakings() - before;
  close(ends[0]);
}

TEST_P(UnrulyThread, SharesAListUnderAStandardMutex) {
  constexpr long pushes = scaled(50'000L);
  const Root<Node> head = make<Node>();
  std::mutex mutex;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread{[&] {
      for (long count = 0; count < pushes; ++count) {
        const std::scoped_lock lock{mutex};
        make_garbage(256);
        if (count % 50 == 0) head->next = make<Node>(head->next, head->value++);
      }
    }};
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(is_intact_list(head->next, 4 * pushes / 50));
}

// With one arena, every thread and the library contend for one lock.
TEST_P(UnrulyThread, IsMostlyInsideMalloc) {
  mallopt(M_ARENA_MAX, 1);
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      const Node* list = make_list(100);
      while (!is_done_) keep_alive(std::make_unique<char[]>(5'000).get());
      EXPECT_TRUE(is_intact_list(list, 100));
    }};
  }
  const std::jthread user{[&] {
    while (!is_done_) {
      Node* node = make<Node>();
      pin(node);
      unpin(node);
    }
  }};
  for (int count = 0; count < scaled(60, 4); ++count) {
    count % 8 == 0 ? heap_.collect() : heap_.collect_young();
  }
  is_done_ = true;
}

TEST_P(UnrulyThread, IsLeftToReachASafepointWhileARootCallbackReadsItsData) {
  std::atomic<bool> is_torn = false;
  const RootCallback callback{heap_, [&](RootVisitor) { EXPECT_FALSE(is_torn); }};
  keeps_a_list_through([&] {
    while (!is_done_) {
      is_torn = true;
      const std::clock_t start = std::clock();
      while (std::clock() - start < CLOCKS_PER_SEC / 40) continue;
      is_torn = false;
      poll();
    }
  });
}

TEST_P(UnrulyThread, IsStoppedInTheEndDespiteARootCallback) {
  const RootCallback callback{heap_, [](RootVisitor) {}};
  keeps_a_list_through(spin);
}

}  // namespace
}  // namespace tenure::test
