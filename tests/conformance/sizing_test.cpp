// A heap that is given no size follows the live data, whatever form the garbage takes.
#include <algorithm>
#include <array>
#include <string>

#include "soak/random.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

class Sizing : public EveryCollector {
 protected:
  /// Runs `step` that many times, and returns the most memory that the heap had committed.
  template <class Step>
  std::size_t peak_over(std::size_t steps, Step step) {
    std::uint64_t peak = 0;
    for (std::size_t index = 0; index < scaled(steps, 6); ++index) {
      step(index);
      if (index % 256 == 0) peak = std::max(peak, heap_.statistics().committed_bytes);
    }
    return peak;
  }

  Heap heap_{options("--max-heap=4g --pause-goal=10ms")};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Sizing);

TEST_P(Sizing, ACacheWhoseEntriesAreReplacedAtRandom) {
  auto& cache = *make_array<Ref<Array<char>>>(16 * kib);
  soak::Random random{1};
  const auto replace = [&](std::size_t) {
    cache[random.below(cache.size())] = make_array<char>(kib);
  };
  EXPECT_LT(peak_over(1'000'000, replace), 112 * mib);
}

struct QueueLink {
  Ref<QueueLink> next;
  std::array<char, 200> data{};
  static constexpr auto references = fields(&QueueLink::next);
};

// Each dead link that has been promoted keeps all the later ones alive through a young collection.
TEST_P(Sizing, AQueueWhoseDeadLinksPointAtTheLiveOnes) {
  // A stale word on a stack would keep the whole queue, so this one never sees the first link,
  // and each batch is a visit of its own.
  Root<QueueLink> last;
  run_on_threads(heap_, 1, [&](std::size_t) { last = make<QueueLink>(); });
  tenure_detach(heap_.handle());
  const auto extend = [&](std::size_t) {
    const Attach guard{heap_};
    for (int count = 0; count < 100; ++count) last = last->next = make<QueueLink>();
  };
  EXPECT_LT(peak_over(30'000, extend), 112 * mib);
}

TEST_P(Sizing, AWeakMapWhoseKeysKeepDying) {
  auto& notes = *make<WeakMap<Node, Ref<Array<char>>>>();
  auto& recent = *make_array<Ref<Node>>(1000);
  const auto note = [&](std::size_t index) {
    Ref<Node>& key = recent[index % recent.size()];
    EXPECT_TRUE(!key || notes.contains(key));
    notes.set(key = make<Node>(), make_array<char>(10'000));
  };
  EXPECT_LT(peak_over(100'000, note), 96 * mib);
}

TEST_P(Sizing, NamesThatAreInternedAndDropped) {
  auto& names = *make<InternTable<String>>();
  const auto intern = [&](std::size_t index) {
    names.intern(std::string_view{"request/" + std::to_string(index)});
  };
  EXPECT_LT(peak_over(3'000'000, intern), 96 * mib);
}

struct SlowToDestroy {
  std::array<char, 1000> state{};
  ~SlowToDestroy() {
    for (int step = 0; step < 4000; ++step) keep_alive(this);
  }
};

TEST_P(Sizing, ObjectsThatWaitForTheFinalizerThread) {
  heap_.start_finalizer_thread();
  EXPECT_LT(peak_over(500'000, [](std::size_t) { make<SlowToDestroy>(); }), 128 * mib);
}

TEST_P(Sizing, ObjectsWhoseDestructorsTheProgramRuns) {
  const auto make_and_finalize = [&](std::size_t) {
    make<SlowToDestroy>();
    heap_.run_finalizers();
  };
  EXPECT_LT(peak_over(500'000, make_and_finalize), 128 * mib);
}

TEST_P(Sizing, ShrinksAfterASpikeWhileTheProgramGoesOn) {
  constexpr std::size_t spike_bytes = 128 * mib;
  Root spike = make_array<Ref<Array<char>>>(spike_bytes / kib);
  for (Ref<Array<char>>& slot : *spike) slot = make_array<char>(kib);
  ASSERT_GT(heap_.statistics().committed_bytes, spike_bytes);
  fill_slots(spike->data(), spike->size(), nullptr);
  std::size_t churned = 0;
  for (; churned < 4096 * mib && heap_.statistics().committed_bytes > spike_bytes / 2;
       churned += mib) {
    for (int count = 0; count < 64; ++count) keep_alive(make_array<char>(16 * kib));
  }
  EXPECT_LT(churned, 4096 * mib);
}

}  // namespace
}  // namespace tenure::test
