#include "soak/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <thread>
#include <vector>

#include "soak/program.hpp"
#include "soak/require.hpp"

namespace tenure::soak {
namespace {

void run_threads(const Stage& stage, const Round& round, Random& random) {
  const std::size_t live_percent = random.between(10, 40);
  const std::size_t budget =
      stage.heap.statistics().max_heap_bytes / 100 * live_percent / round.threads;
  std::vector<std::jthread> threads;
  for (std::size_t count = 0; count < round.threads; ++count) {
    threads.emplace_back([&, seed = random.next()]() mutable {
      const Attach guard{stage.heap};
      do {
        run_program(stage, seed++, round.steps / round.threads, budget);
      } while (stage.heap.statistics().collections < round.least_collections);
    });
  }
  blocking([&] { threads.clear(); });
}

// The threads' graphs are gone, so whatever the round did to the heap, it must have room again.
void check_recovery(Heap& heap) {
  do {
    heap.collect();
  } while (heap.run_finalizers() != 0);
  constexpr std::size_t piece_words = 500;
  const std::size_t count = heap.statistics().max_heap_bytes / 3 / (8 * piece_words);
  for (Slot& slot : *make_array<Slot>(count)) slot = make_data(0, piece_words);
  heap.verify();
}

}  // namespace

Round random_round(std::uint64_t seed, std::string_view collector) {
  Random random{~seed};
  Round round{seed, fmt::format("--collector={}", collector)};
  const auto add = [&](std::string_view option, std::size_t number, std::string_view unit = "") {
    round.options += fmt::format(" --{}={}{}", option, number, unit);
  };
  const auto mebibytes = random.one_of<std::size_t>({2, 3, 4, 6, 8, 8, 12, 16, 16, 32, 64});
  round.threads = std::min(random.one_of<std::size_t>({1, 2, 3, 4, 8, 16}), 2 * mebibytes);
  round.steps = 100'000 + 15'000 * mebibytes;

  if (random.one_in(4)) {
    add("min-heap", 2, "m");
    add("max-heap", mebibytes, "m");
  } else {
    add("heap", mebibytes, "m");
  }
  if (random.one_in(2)) add("nursery", 256 * random.between(2, mebibytes), "k");
  if (collector != "serial") {
    if (!random.one_in(4)) add("parallel-workers", random.between(1, 5));
    if (random.one_in(8)) add("uncommit-delay", random.between(1, 50), "ms");
  }
  if (collector == "regional" || collector == "concurrent") {
    if (!random.one_in(4)) add("concurrent-workers", random.below(4));
  }
  if (collector == "regional" && random.one_in(2)) add("pause-goal", random.between(1, 10), "ms");
  if (collector == "concurrent" && random.one_in(4)) round.options += " --relocate-in-place";
  if (random.one_in(2)) round.options += " --poison";
  if (random.one_in(4)) add("fail-copy-every", random.one_of<std::size_t>({2, 7, 100, 5'000}));
  if (random.one_in(3)) add("delay-every", random.one_of<std::size_t>({50, 500, 5'000}));
  if (random.one_in(3)) {
    round.options += " --verify";
    round.steps /= 2;
  }
  if (random.one_in(5)) {
    const auto period = random.one_of<std::size_t>({100, 1'000, 10'000});
    add("collect-every", period);
    round.steps = std::min(round.steps, 100 * period);
  }
  if (random.one_in(2)) round.options += " --stop-anywhere";
  return round;
}

Statistics play(const Round& round) {
  Random random{round.seed};
  std::atomic<std::size_t> open_fates{0};
  std::optional<Commons> commons;  // Outlives the heap, whose last finalizers use it.
  Statistics statistics;
  {
    Heap heap{round.options};
    commons.emplace();
    if (random.one_in(2)) heap.start_finalizer_thread();
    run_threads({heap, *commons, open_fates, random.next()}, round, random);
    statistics = heap.statistics();
    check_recovery(heap);
    commons->audit();
  }
  require(open_fates == 0, "{} finalizers never ran", open_fates.load());
  return statistics;
}

}  // namespace tenure::soak
