// Whatever holds a thread up is in the figures, under its cause.
#include <sys/prctl.h>

#include <barrier>
#include <functional>
#include <mutex>

#include "races/stepped_heap.hpp"
#include "support/collectors.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

constexpr std::chrono::milliseconds hold_up{20};

/// Must outlive its heap.
class Witness final : public EventSink {
 public:
  void watch(Heap& heap) { heap.handle()->events().add(*this); }

  void on_collection(const CollectionEvent& event) override {
    if (after_collection) after_collection(event);
  }
  void on_delay(const DelayEvent& event) override {
    const std::scoped_lock lock{mutex_};
    longest_[static_cast<std::size_t>(event.cause)] =
        std::max(event.duration, longest_[static_cast<std::size_t>(event.cause)]);
  }

  [[nodiscard]] Duration longest(DelayCause cause) {
    const std::scoped_lock lock{mutex_};
    return longest_[static_cast<std::size_t>(cause)];
  }
  [[nodiscard]] bool has_seen(DelayCause cause) { return longest(cause) > Duration{}; }

  std::function<void(const CollectionEvent&)> after_collection;

 private:
  std::mutex mutex_;
  std::array<Duration, delay_cause_count> longest_{};
};

/// Allocates until a collection has ended, and returns the longest gap that the program saw.
Duration longest_gap_in_a_collection(Heap& heap) {
  Duration longest{};
  const std::uint64_t before = heap.statistics().collections;
  for (Instant last = Clock::now(); heap.statistics().collections == before;) {
    make_garbage(16 * kib);
    const Instant now = Clock::now();
    longest = std::max(longest, now - std::exchange(last, now));
  }
  return longest;
}

TENURE_COLLECTOR_SUITE(Delays);

TEST_P(Delays, AWaitOutsideAnyPauseIsInTheFiguresAsTheProgramSawIt) {
  Witness witness;
  witness.after_collection = [](const CollectionEvent&) { std::this_thread::sleep_for(hold_up); };
  Heap heap{options("--heap=8m --concurrent-workers=0")};
  witness.watch(heap);
  const Duration gap = longest_gap_in_a_collection(heap);
  const Statistics totals = heap.statistics();
  EXPECT_GE(Duration{totals.max_delay_ns}, hold_up);
  EXPECT_LE(Duration{totals.max_delay_ns}, gap);
  EXPECT_GE(totals.p99_delay_ns, totals.p99_pause_ns);
  EXPECT_LE(totals.p99_delay_ns, totals.max_delay_ns);
}

TEST_P(Delays, ALongPauseIsADelayAndNoStall) {
  Heap heap{options("--heap=8m --concurrent-workers=0")};
  const RootCallback slow{heap, [](RootVisitor) { std::this_thread::sleep_for(hold_up); }};
  const Instant start = Clock::now();
  longest_gap_in_a_collection(heap);
  const Statistics totals = heap.statistics();
  EXPECT_GE(Duration{totals.max_delay_ns}, hold_up);
  EXPECT_LE(Duration{totals.total_pause_ns + totals.total_stall_ns}, Clock::now() - start);
}

TEST_P(Delays, AWaitForFinalizersIsAStall) {
  Witness witness;
  Heap heap{options()};
  witness.watch(heap);
  std::jthread{[&] {
    const Attach guard{heap};
    const tenure_finalizer compute = [](void*, void*) {
      for (const Instant end = Clock::now() + std::chrono::milliseconds{2}; Clock::now() < end;)
        continue;
    };
    tenure_add_finalizer(make<Node>(), compute, nullptr);
  }}.join();
  heap.collect();
  EXPECT_TRUE(witness.has_seen(DelayCause::finalizers));
  EXPECT_GE(heap.statistics().stall_count, 1);
}

TEST(Stalls, InReportingExternalMemoryHaveThatCause) {
  Witness witness;
  witness.after_collection = [](const CollectionEvent&) { std::this_thread::sleep_for(hold_up); };
  Heap heap{"--collector=concurrent --heap=16m"};
  witness.watch(heap);
  adjust_external_bytes(1024 * mib);
  EXPECT_GE(witness.longest(DelayCause::external_memory), hold_up);
  EXPECT_GE(Duration{heap.statistics().total_stall_ns}, hold_up);
}

TEST(Stalls, BehindAnotherThreadsCollectionAreInTheQueue) {
  Witness witness;
  ExactHeap heap{"--collector=parallel --heap=8m"};
  std::atomic<pid_t> other_id = 0;
  std::jthread other;
  witness.after_collection = [&](const CollectionEvent& event) {
    if (event.id != 0) return;
    other = std::jthread{[&] {
      other_id = gettid();
      heap.visit([] { make_garbage(16 * mib); });
    }};
    EXPECT_TRUE(eventually(
        [&] { return !heap.handle()->spaces().has_allowance() && is_sleeping(other_id); }));
    std::this_thread::sleep_for(10 * hold_up);
  };
  witness.watch(heap);
  heap.collect_young();
  other.join();
  EXPECT_TRUE(witness.has_seen(DelayCause::queue));
}

TEST(Stalls, InGivingMemoryBackHaveThatCause) {
  Witness witness;
  ExactHeap heap{"--collector=serial --max-heap=512m"};
  witness.watch(heap);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);  // A few huge pages could go too quickly to count.
  // On a stack of its own, so that no stale word keeps it alive through the later visits.
  std::jthread{[&] {
    const Attach guard{heap};
    Array<char>& spike = *make_array<char>(96 * mib);
    for (std::size_t at = 0; at < spike.size(); at += 4 * kib) spike[at] = 1;
  }}.join();
  prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
  while (heap.statistics().committed_bytes > 64 * mib) heap.visit([] { make_garbage(mib); });
  EXPECT_TRUE(witness.has_seen(DelayCause::uncommit));
}

// The thread that claims an object sleeps before it copies it, and oversleeps.
TEST(Stalls, ForAnotherThreadsCopyHaveThatCause) {
  constexpr std::size_t count = 2'000;
  Witness witness;
  SteppedHeap heap{"concurrent", "--delay-every=1 --poison=off"};
  witness.watch(heap);
  const Root nodes = heap.visit([] {
    Root all = make_array<Ref<Node>>(count);
    for (Ref<Node>& node : *all) node = make<Node>(), make_garbage(kib);
    return all;
  });
  heap.begin_marking(SteppedHeap::Kind::minor);
  heap.step(stage_count - 1);
  bool is_seen = false;
  std::barrier together{2, [&]() noexcept { is_seen = witness.has_seen(DelayCause::relocation); }};
  run_on_threads(heap, 2, [&](std::size_t) {
    prctl(PR_SET_TIMERSLACK, 2'000'000);
    for (std::size_t at = 0; at < count && (together.arrive_and_wait(), !is_seen); ++at) {
      keep_alive((*nodes)[at]);
    }
  });
  EXPECT_TRUE(is_seen);
}

TEST(PauseGoal, StoresWithNoAllocationBringAPauseOfTheirOwn) {
  std::atomic<std::uint64_t> visited = 0;
  Witness witness;
  Heap heap{"--collector=regional --heap=64m --pause-goal=1ms"};
  Array<Ref<Node>>& table = *make_array<Ref<Node>>(200'000);
  Node* node = make<Node>();
  heap.collect();
  witness.after_collection = [&](const CollectionEvent& event) {
    if (event.cause == "Remembered Set") visited += event.work.remembered_slots;
  };
  witness.watch(heap);
  for (Ref<Node>& slot : table) slot = node;
  EXPECT_TRUE(eventually([&] { return visited > table.size() / 4; }));
}

TEST(PauseGoal, ThatRootsAloneMissIsReported) {
  const CapturedStderr captured;
  Heap heap{"--collector=regional --heap=64m --pause-goal=1ms --log=gc"};
  const RootCallback slow{heap, [](RootVisitor) { std::this_thread::sleep_for(hold_up); }};
  while (heap.statistics().collections < 3) make_garbage(mib);
  EXPECT_NE(captured.text().find("The pause goal of 1.000 ms cannot be met"), std::string::npos);
}

}  // namespace
}  // namespace tenure::test
