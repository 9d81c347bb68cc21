#include "bench/sleepers.hpp"

#include <ucontext.h>

#include <atomic>
#include <deque>
#include <memory>
#include <tenure/tenure.hpp>
#include <vector>

#include "bench/crew.hpp"

namespace tenure::tool {
namespace {

struct Token {
  std::int64_t depth;
};

// Each frame holds the only pointer to an object of its own. Inlining would merge the frames.
[[gnu::noinline]] std::int64_t sleep_below(int frames, const Crew& crew, std::atomic<int>& asleep) {
  if (frames == 0) {
    ++asleep;
    crew.sleep_until_stop();
    return 0;
  }
  const Token* token = make<Token>(frames);
  const std::int64_t sum = sleep_below(frames - 1, crew, asleep);
  keep_alive(token);
  return sum + token->depth;
}

/// A fiber that makes an object, holds it while it is parked, and then adds it to a sum.
class ParkedFiber {
 public:
  explicit ParkedFiber(std::int64_t& sum) : sum_{sum} {
    getcontext(&own_);
    own_.uc_stack = {stack_.get(), 0, stack_bytes};
    makecontext(&own_, run, 0);
    resume();
  }

  void resume() {
    running_ = this;
    fiber_.switch_to([&] { swapcontext(&home_, &own_); });
  }

 private:
  static constexpr std::size_t stack_bytes = 32 * 1024;

  static void run() {
    ParkedFiber& self = *running_;
    const Token* token = make<Token>(1);
    self.park();
    self.sum_ += token->depth;
    self.park();
  }

  void park() {
    Fiber::switch_to_thread([&] { swapcontext(&own_, &home_); });
  }

  static inline ParkedFiber* running_ = nullptr;
  static inline ucontext_t home_;

  std::int64_t& sum_;
  std::unique_ptr<char[]> stack_ = std::make_unique_for_overwrite<char[]>(stack_bytes);
  Fiber fiber_{stack_.get(), stack_bytes};
  ucontext_t own_{};
};

}  // namespace

Outcome run_sleepers(Heap& heap, const SleepersSettings& settings, Progress& progress) {
  std::atomic<int> asleep = 0;
  std::atomic<std::int64_t> sum = 0;
  std::vector<Root<Token>> roots(static_cast<std::size_t>(settings.roots));
  for (Root<Token>& root : roots) root = make<Token>(1);
  std::int64_t others = 0;
  std::deque<ParkedFiber> fibers;
  for (int i = 0; i < settings.fibers; ++i) fibers.emplace_back(others);
  Crew crew{heap};
  for (int i = 0; i < settings.threads; ++i) {
    crew.start([&] { sum += sleep_below(settings.frames, crew, asleep); });
  }
  while (asleep < settings.threads && !crew.should_stop()) nap(Milliseconds{1});
  for (int i = 0; i < settings.collections; ++i) {
    progress.show(static_cast<double>(i) / settings.collections);
    heap.collect();
  }
  crew.request_stop();
  crew.join();
  for (ParkedFiber& fiber : fibers) fiber.resume();
  for (const Root<Token>& root : roots) others += root->depth;
  return {{"checksum", sum.load() + others}};
}

}  // namespace tenure::tool
