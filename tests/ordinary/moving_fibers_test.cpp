#include <gtest/gtest.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include <tenure/tenure.hpp>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

struct Bead {
  Ref<Bead> next;
  long number;
};

/// Builds and checks a string of beads, and gives up its thread between any two steps.
class Stringer {
 public:
  explicit Stringer(long turns) : turns_{turns} {
    getcontext(&own_);
    own_.uc_stack = {stack_.data(), 0, stack_.size()};
    makecontext(
        &own_, [] { starting.load()->run(); }, 0);
    starting = this;
    resume();
  }

  /// Returns whether it has more to do.
  bool resume() {
    ucontext_t scheduler;
    scheduler_ = &scheduler;
    fiber_.switch_to([&] { swapcontext(&scheduler, &own_); });
    return turns_ > 0;
  }

  long damaged = 0;
  long moves = 0;

 private:
  // All is inlined here, where a compiler would like to find the thread's state only once.
  void run() {
    Bead* first = make<Bead>(nullptr, 0);
    for (pid_t thread = gettid();; --turns_) {
      Fiber::switch_to_thread([&] { swapcontext(&own_, scheduler_); });
      moves += std::exchange(thread, gettid()) != gettid() ? 1 : 0;
      Bead* bead = first;
      for (long number = 1; number <= 200; ++number) {
        damaged += bead->next && bead->next->number != number ? 1 : 0;
        bead->next = make<Bead>(bead->next ? bead->next->next.get() : nullptr, number);
        bead = bead->next;
      }
    }
  }

  static inline std::atomic<Stringer*> starting;

  long turns_;
  std::vector<char> stack_ = std::vector<char>(256 << 10);
  Fiber fiber_{stack_.data(), stack_.size()};
  ucontext_t own_{};
  ucontext_t* scheduler_ = nullptr;
};

using MovingFibers = EveryCollector;
TENURE_INSTANTIATE_FOR_COLLECTORS(MovingFibers);

TEST_P(MovingFibers, GoOnOnWhicheverThreadIsFree) {
  if (under_asan || under_tsan) GTEST_SKIP() << "a sanitizer must be told of each switch";
  for (const char* stopping : {"", " --stop-anywhere"}) {
    Heap heap{options(std::string{"--verify --heap=8m --nursery=512k"} + stopping)};
    std::vector<std::unique_ptr<Stringer>> stringers;
    std::deque<Stringer*> ready;
    for (int count = 0; count < 12; ++count)
      ready.push_back(stringers.emplace_back(std::make_unique<Stringer>(scaled(300))).get());
    Mutex mutex;
    run_on_threads(heap, 3, [&](std::size_t) {
      for (std::unique_lock lock{mutex}; !ready.empty();) {
        Stringer* stringer = ready.front();
        ready.pop_front();
        lock.unlock();
        const bool has_more = stringer->resume();
        lock.lock();
        if (has_more) ready.push_back(stringer);
      }
    });
    for (const auto& stringer : stringers)
      EXPECT_TRUE(stringer->damaged == 0 && stringer->moves > 0);
    EXPECT_GT(heap.statistics().collections, 0);
  }
}

}  // namespace
}  // namespace tenure::test
