#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <random>

#include "client.hpp"

namespace tenure::test {
namespace {

/// Trees whose every node can be checked, made and changed through all the ways of allocating.
class Forest {
 public:
  explicit Forest(unsigned seed) : random_{seed} {}

  /// Says whether all that it has looked at was whole.
  bool change() {
    Node*& root = roots_[random_() % std::size(roots_)];
    const bool was_whole = is_whole(root);
    if (random_() % 4 == 0) release(root);
    root = grow(random_() % 6);
    return was_whole;
  }

 private:
  struct Node {
    Node* children[2];
    std::uintptr_t check;
  };

  static std::uintptr_t check_for(const Node* node) {
    const auto bits = [](const Node* any) { return reinterpret_cast<std::uintptr_t>(any); };
    return ~(bits(node) ^ 3 * bits(node->children[0]) ^ 5 * bits(node->children[1]));
  }
  static bool is_whole(const Node* node) {
    return node == nullptr ||
           (node->check == check_for(node) && std::ranges::all_of(node->children, is_whole));
  }
  static void release(Node* node) {
    if (node != nullptr) std::ranges::for_each(node->children, release);
    GC_free(node);
  }
  void* allocate() {
    const std::size_t way = random_() % 16;
    if (way == 0) return GC_realloc(GC_malloc(8), sizeof(Node) + random_() % 3000);
    if (way > 4) return GC_malloc(sizeof(Node) + 8 * (way % 4));
    if (list_ == nullptr) list_ = GC_malloc_many(sizeof(Node));
    return std::exchange(list_, GC_NEXT(list_));
  }
  Node* grow(std::size_t depth) {
    if (depth == 0) return nullptr;
    auto* node = static_cast<Node*>(allocate());
    *node = {{grow(depth - 1), grow(depth - 1)}, 0};
    node->check = check_for(node);
    return node;
  }

  std::minstd_rand random_;
  Node* roots_[64]{};
  void* list_ = nullptr;
};

bool forest_stays_whole(unsigned seed, const std::function<bool()>& goes_on) {
  Forest forest{seed};
  bool is_whole = true;
  while (is_whole && goes_on()) is_whole = forest.change();
  return is_whole;
}

/// Collects without a break while it lives, and so stops other threads at any instruction.
class Collecting {
 public:
  Collecting() { GC_init(); }
  Collecting(const Collecting&) = delete;
  Collecting& operator=(const Collecting&) = delete;
  ~Collecting() {
    is_over_ = true;
    thread_.join();
  }
  [[nodiscard]] int count() const { return count_; }

 private:
  std::atomic<bool> is_over_{false};
  std::atomic<int> count_{0};
  std::thread thread_{[this] {
    for (; !is_over_; ++count_) GC_gcollect(), usleep(100);
  }};
};

TEST(LibgcThreads, LoseNothingWhereverTheyAreStopped) {
  const Collecting collecting;
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    threads.emplace_back([&, seed] {
      EXPECT_TRUE(forest_stays_whole(seed, [&] { return collecting.count() < scaled(150, 3); }));
    });
  }
}

TEST(LibgcThreads, ThatComputeOrSleepKeepTheirObjectsAndNoticeNothing) {
  Watch computers, sleepers;
  std::atomic<int> ready = 0;
  std::atomic<bool> is_over = false;
  int ends[2]{};
  ASSERT_EQ(pipe(ends), 0);
  const auto hold_while = [&](Watch& watch, const std::function<void()>& wait) {
    void* volatile held[Watch::copies];
    for (void* volatile& object : held) object = watch.add(new_words());
    sigset_t all;
    sigfillset(&all);
    GC_pthread_sigmask(SIG_BLOCK, &all, nullptr);
    ++ready;
    wait();
    GC_reachable_here(held);
  };
  const std::jthread computer{hold_while, std::ref(computers), [&] {
                                while (!is_over) continue;
                              }};
  const std::jthread sleeper{hold_while, std::ref(sleepers), [&] {
                               pollfd wanted{ends[0], POLLIN, 0};
                               EXPECT_EQ(::poll(&wanted, 1, -1), 1);
                             }};
  while (ready != 2) std::this_thread::yield();
  for (int round = 0; round < 5; ++round) GC_gcollect();
  EXPECT_TRUE(computers.are_all_alive() && sleepers.are_all_alive());
  is_over = true;
  close(ends[1]);
}

std::atomic<int> signals_handled;

// `wait` runs on a thread of its own until a signal has been handled.
void expect_no_handler_in_pause(const std::function<void()>& wait) {
  static std::atomic<int> handled_in_pause;
  static pthread_t target;
  signals_handled = handled_in_pause = 0;
  const auto before = std::signal(SIGUSR1, [](int) { ++signals_handled; });
  std::atomic<pid_t> id = 0;
  std::jthread waiter{[&] {
    GC_reachable_here(new_words());
    id = gettid();
    while (signals_handled == 0) wait();
  }};
  target = waiter.native_handle();
  ASSERT_TRUE(eventually([&] { return id != 0; }));
  usleep(10'000);
  {
    const Setting steps{&GC_get_on_collection_event, &GC_set_on_collection_event,
                        [](GC_EventType step) {
                          if (step != GC_EVENT_MARK_START || signals_handled != 0) return;
                          pthread_kill(target, SIGUSR1);
                          usleep(30'000);
                          handled_in_pause += signals_handled;
                        }};
    GC_gcollect();
  }
  waiter.join();
  EXPECT_EQ(handled_in_pause, 0);
  std::signal(SIGUSR1, before);
}

TEST(LibgcThreads, NoHandlerRunsDuringAPause) {
  if (under_tsan) GTEST_SKIP() << "TSan delivers signals when it chooses";
  expect_no_handler_in_pause([] { usleep(100'000); });
  expect_no_handler_in_pause([] { GC_gcollect(), usleep(1); });
  expect_no_handler_in_pause([] {
    pthread_t other{};
    pthread_create(
        &other, nullptr, [](void* none) { return usleep(100'000), none; }, nullptr);
    GC_pthread_join(other, nullptr);
  });
}

TEST(LibgcThreads, StayRegisteredForTheDestructorsOfTheirKeys) {
  GC_init();
  pthread_key_t key{};
  static std::atomic<bool> was_registered;
  was_registered = false;
  pthread_key_create(&key, [](void*) {
    was_registered = GC_thread_is_registered() != 0;
    GC_unregister_my_thread();
  });
  std::thread{[&] {
    GC_stack_base stack{};
    GC_get_stack_base(&stack);
    GC_register_my_thread(&stack);
    pthread_setspecific(key, &key);
  }}.join();
  EXPECT_TRUE(was_registered);
  pthread_key_delete(key);
}

[[gnu::noinline]] void hold_on_the_way_down(Watch& watch, std::size_t levels) {
  volatile char frame[2 << 20];
  frame[0] = 0;
  void* held = watch.add(new_words());
  levels > 1 ? hold_on_the_way_down(watch, levels - 1) : GC_gcollect();
  GC_reachable_here(held);
  frame[sizeof frame - 1] = frame[0];
}

TEST(LibgcThreads, TheFirstStackMayGrowPastTheLimitThatItBeganWith) {
  if (is_instrumented) GTEST_SKIP() << "the stack's size is fixed";
  GC_init();
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::max<rlim_t>(limit.rlim_cur, 256 << 20);
  // The kernel has left room for 128 MiB and a random gap, which is seldom small.
  const auto here = reinterpret_cast<std::uintptr_t>(&limit);
  std::istringstream lines{read_file("/proc/self/maps")};
  for (std::string line; std::getline(lines, line);) {
    const std::uintptr_t end = std::stoul(line.substr(line.find('-') + 1), nullptr, 16);
    if (end < here && here - end < 256 << 20) GTEST_SKIP() << "the stack has no room to grow";
  }
  if (setrlimit(RLIMIT_STACK, &limit) != 0) GTEST_SKIP() << "the hard limit is too low";
  Watch watch;
  hold_on_the_way_down(watch, Watch::copies);
  EXPECT_TRUE(watch.are_all_alive());
}

TEST(LibgcThreads, KeepTheirArgumentsAndTheirResultsUntilTheyAreJoined) {
  static std::atomic<std::size_t> ended;
  ended = 0;
  const auto body = [](void* argument) -> void* {
    EXPECT_TRUE(GC_thread_is_registered());
    if (++ended % 2 == 0) GC_pthread_exit(argument);
    return argument;
  };
  const std::size_t threads_before = (GC_gcollect(), thread_count());
  std::vector<pthread_t> threads(Watch::copies);
  Watch watch;
  make_copies([&](std::size_t index) {
    ASSERT_EQ(GC_pthread_create(&threads[index], nullptr, body, watch.add(new_words())), 0);
  });
  ASSERT_TRUE(
      eventually([&] { return ended == Watch::copies && thread_count() < threads_before + 8; }));
  GC_gcollect();
  EXPECT_TRUE(watch.are_all_alive());
  on_passing_thread([&] {
    for (const pthread_t thread : threads) {
      void* result = nullptr;
      EXPECT_TRUE(GC_pthread_join(thread, &result) == 0 && GC_base(result) == result &&
                  result != nullptr);
    }
  });
  GC_gcollect();
  EXPECT_TRUE(watch.are_dead());
}

TEST(LibgcThreads, RegisterOnceAndMayDoSoAgainAfterLeaving) {
  GC_init();
  GC_allow_register_threads();
  std::thread{[] {
    GC_stack_base stack{};
    ASSERT_EQ(GC_get_stack_base(&stack), GC_SUCCESS);
    EXPECT_GT(stack.mem_base, __builtin_frame_address(0));
    for (int round = 0; round < 2; ++round) {
      EXPECT_FALSE(GC_thread_is_registered());
      EXPECT_EQ(GC_register_my_thread(&stack), GC_SUCCESS);
      EXPECT_EQ(GC_register_my_thread(&stack), GC_DUPLICATE);
      churn(100);
      EXPECT_EQ(GC_unregister_my_thread(), GC_SUCCESS);
    }
  }}.join();
}

void call_through(decltype(&GC_do_blocking) wrapper, std::function<void()> body) {
  wrapper([](void* own) { return (*static_cast<std::function<void()>*>(own))(), own; }, &body);
}

void nest_blocking_and_active(int depth) {
  Watch watch;
  void* volatile held[Watch::copies];
  for (void* volatile& object : held) object = watch.add(new_words());
  call_through(&GC_do_blocking, [&] {
    if (depth != 0)
      call_through(&GC_call_with_gc_active, [&] { nest_blocking_and_active(depth - 1); });
    on_passing_thread(GC_gcollect);
  });
  EXPECT_TRUE(watch.are_all_alive());
  GC_reachable_here(held);
}

TEST(LibgcThreads, BlockingAndActiveCallsNest) { nest_blocking_and_active(3); }

TEST(LibgcThreads, TheAllocationLockKeepsCollectionsOut) {
  const Collecting collecting;
  while (collecting.count() < 20) {
    call_through(&GC_call_with_alloc_lock, [] {
      const GC_word before = GC_get_gc_no();
      usleep(500);
      EXPECT_EQ(GC_get_gc_no(), before);
    });
    usleep(100);
  }
}

TEST(LibgcThreads, AChildOfAForkGoesOnAlone) {
  if (is_instrumented) GTEST_SKIP() << "a sanitizer's own locks may be held in the child";
  const Collecting collecting;
  std::atomic<bool> is_over = false;
  const std::jthread other{[&] { EXPECT_TRUE(forest_stays_whole(1, [&] { return !is_over; })); }};
  Forest forest{2};
  for (int round = 0; round < 10; ++round) {
    for (int turn = 0; turn < 200; ++turn) forest.change();
    const pid_t child = fork();
    if (child == 0) {
      for (int turn = 0; turn < 1000; ++turn) {
        if (turn % 300 == 0) GC_gcollect();
        if (!forest.change()) _exit(1);
      }
      _exit(0);
    }
    int status = -1;
    EXPECT_TRUE(waitpid(child, &status, 0) == child && status == 0) << status;
  }
  is_over = true;
}

/// Runs `body` on a stack that the library is told of only by the body.
void on_fiber(std::function<void(void* stack_end)> body) {
  static thread_local std::function<void()> run;
  std::vector<char> stack(256 << 10);
  run = [&] { body(stack.data() + stack.size()); };
  ucontext_t fiber, caller;
  getcontext(&fiber);
  fiber.uc_stack = {stack.data(), 0, stack.size()};
  fiber.uc_link = &caller;
  makecontext(
      &fiber, [] { run(); }, 0);
  swapcontext(&caller, &fiber);
}

TEST(LibgcFibers, KeepTheirObjectsWhetherOrNotTheirStackIsNamed) {
  if (is_instrumented) GTEST_SKIP() << "a sanitizer must be told of each switch";
  const auto run_fibers = [] {
    const Collecting collecting;
    GC_stack_base own{};
    void* thread = GC_get_my_stackbottom(&own);
    const auto name_stack = [&](void* end) {
      const GC_stack_base stack{end};
      call_through(&GC_call_with_alloc_lock, [&] { GC_set_stackbottom(thread, &stack); });
    };
    for (const bool is_named : {true, false}) {
      on_fiber([&](void* end) {
        if (is_named) name_stack(end);
        const int last = collecting.count() + 20;
        EXPECT_TRUE(forest_stays_whole(3, [&] { return collecting.count() < last; }));
        name_stack(own.mem_base);
      });
    }
  };
  GC_init();
  run_fibers();
  on_passing_thread(run_fibers);
}

}  // namespace
}  // namespace tenure::test
