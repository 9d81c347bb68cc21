#include "bench/sleepers.hpp"

#include <atomic>
#include <tenure/tenure.hpp>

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

}  // namespace

Outcome run_sleepers(Heap& heap, const SleepersSettings& settings, Progress& progress) {
  std::atomic<int> asleep = 0;
  std::atomic<std::int64_t> sum = 0;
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
  return {{"checksum", sum.load()}};
}

}  // namespace tenure::tool
