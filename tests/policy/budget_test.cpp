// The whole sizing loop and the ladder, on simulated histories.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/admission/heap_budget.hpp"
#include "runtime/admission/ladder.hpp"

namespace tenure::gc {
namespace {
namespace budget {

using namespace std::chrono_literals;
using enum HeapBudget::OldStyle;

/// How a program behaves for a while.
struct Phase {
  std::size_t live_bytes = 0;
  double promoted_share = 0.0;  ///< Of what it allocates beyond its live data. All of it dies.
  double bytes_per_second = 1e9;
  Seconds young_cost = 2ms;
  double old_seconds_per_byte = 0.5e-9;
  bool dead_keep_young = false;  ///< To all but an exact measure, every survivor seems alive.
};

/// A program, a collector and a budget, each acting on what the others did.
class Loop {
 public:
  explicit Loop(HeapBudget::OldStyle style = paused, bool favours_throughput = false)
      : Loop{{16 * MiB, 1024 * GiB, {}, style, favours_throughput}} {}
  explicit Loop(const HeapBudget::Terms& terms) : budget{terms}, style_{terms.old_style} {}

  void run(const Phase& phase, int collections) {
    live_bytes_ = std::min(live_bytes_, phase.live_bytes);
    for (int count = 0; count < collections; ++count) fill_nursery_and_collect(phase);
  }

  HeapBudget budget;
  std::size_t peak_bytes = 0;
  int old_collections = 0;
  int full_for_young = 0;

 private:
  void fill_nursery_and_collect(const Phase& phase) {
    const std::size_t nursery = std::max(budget.nursery_within(free_bytes(), {}), 256 * KiB);
    const std::size_t built = std::min(nursery, phase.live_bytes - live_bytes_);
    const std::size_t promoted = built + scale(nursery - built, phase.promoted_share);
    live_bytes_ += built;
    now_.age += Seconds{static_cast<double>(nursery) / phase.bytes_per_second};
    now_.allocated_bytes += nursery;
    now_.used_bytes += nursery;
    peak_bytes = std::max(peak_bytes, now_.used_bytes);
    if (budget.full_is_cheaper()) {
      ++full_for_young;
      return collect_old(phase, true);
    }
    const bool is_due = budget.old_is_due(now_);
    now_.age += phase.young_cost;
    now_.used_bytes = now_.old_bytes += promoted;
    budget.after_young({phase.young_cost, promoted, nursery - promoted}, now_);
    if (is_due || free_bytes() < budget.capacity() / 16) collect_old(phase, style_ == paused);
  }

  void collect_old(const Phase& phase, bool is_paused) {
    const bool is_exact = is_paused || style_ == alone || budget.wants_exact_measure();
    const std::size_t seen = !is_exact && phase.dead_keep_young ? now_.used_bytes : live_bytes_;
    const Seconds cost{phase.old_seconds_per_byte * static_cast<double>(seen + MiB)};
    now_.age += cost;
    now_.used_bytes = now_.old_bytes = seen;
    budget.after_old({cost, is_paused ? Seconds{} : cost, {seen, seen}, seen, is_exact}, now_);
    ++old_collections;
  }

  [[nodiscard]] std::size_t free_bytes() const {
    return saturating_subtract(budget.capacity(), now_.used_bytes);
  }

  HeapBudget::OldStyle style_;
  HeapBudget::Moment now_;
  std::size_t live_bytes_ = 0;
};

Phase any_phase() {
  const auto power = [](int least, int most) {
    return std::exp2(*rc::gen::resize(rc::kNominalSize, rc::gen::inRange(4 * least, 4 * most)) /
                     4.0);
  };
  return {static_cast<std::size_t>(power(10, 32)),
          *rc::gen::element(0.0, 0.01, 0.3, 0.9, 1.0),
          power(16, 34),
          Seconds{power(-16, 2)},
          power(-36, -24),
          *rc::gen::arbitrary<bool>()};
}

TEST(HeapBudget, LendsAtMostHalfOfItsCapacityAndTakesThatBack) {
  HeapBudget budget{{64 * MiB, GiB, {}, beside_young}};
  HeapBudget::Moment now{.used_bytes = 62 * MiB};
  for (; budget.lend(now); now.used_bytes += MiB)
    EXPECT_GE(budget.capacity(), now.used_bytes + 8 * MiB);
  EXPECT_EQ(budget.capacity(), 96 * MiB);
  budget.after_young({}, {.used_bytes = 40 * MiB});
  EXPECT_EQ(budget.capacity(), 64 * MiB);
  EXPECT_FALSE(budget.lend({.used_bytes = 40 * MiB}));
  EXPECT_FALSE((HeapBudget{{64 * MiB, 64 * MiB}}.lend({.used_bytes = 62 * MiB})));
}

TEST(HeapBudget, MemoryIsBoundedByLiveDataUnderAnyHistory) {
  EXPECT_TRUE(rc::check([] {
    const auto style = *rc::gen::element(paused, beside_young, alone);
    Loop loop{style};
    std::size_t most_live = 0;
    for (int phases = 0; phases < 8; ++phases) {
      const Phase phase = any_phase();
      most_live = std::max(most_live, phase.live_bytes);
      loop.run(phase, 200);
      const std::size_t bound = scale(most_live, style == alone ? 5.5 : 3.7) + 25 * MiB;
      // A measure that is not exact gets room beside what it kept, and the next one is exact.
      RC_ASSERT(loop.peak_bytes <= (style == beside_young ? bound + bound / 4 + 25 * MiB : bound));
    }
  }));
}

TEST(HeapBudget, PromotedGarbageBuysNoRoom) {
  for (const auto style : {paused, beside_young}) {
    Loop loop{style};
    loop.run({.live_bytes = 32 * MiB, .promoted_share = 1.0, .young_cost = 10ms}, 5000);
    EXPECT_LT(loop.peak_bytes, 145 * MiB);
    EXPECT_GT(loop.budget.capacity(), 100 * MiB);
  }
}

TEST(HeapBudget, BuildingDataTakesFewOldCollections) {
  Loop loop;
  while (loop.budget.kept_bytes() < 4 * GiB) loop.run({.live_bytes = 8 * GiB, .young_cost = 1s}, 1);
  EXPECT_LE(loop.old_collections, 8);
}

TEST(HeapBudget, RoomFollowsTheSquareRootOfTheLoad) {
  const auto room_at = [](double bytes_per_second, bool favours_throughput = false) {
    Loop loop{paused, favours_throughput};
    loop.run({.live_bytes = GiB, .young_cost = 1s}, 40);
    loop.run({.live_bytes = GiB, .bytes_per_second = bytes_per_second, .young_cost = 10ms}, 300);
    return static_cast<double>(loop.budget.capacity() - GiB);
  };
  EXPECT_NEAR(room_at(2e9) / room_at(5e8), 2.0, 0.1);
  EXPECT_NEAR(room_at(5e8, true) / room_at(5e8), 2.0, 0.1);
  EXPECT_LT(room_at(1e6), 270 * MiB);
}

TEST(HeapBudget, ShrinksAfterASpikeThoughNothingIsPromoted) {
  for (const auto style : {paused, beside_young, alone}) {
    Loop loop{style};
    loop.run({.live_bytes = GiB, .young_cost = 100ms}, 20);
    ASSERT_GT(loop.budget.capacity(), GiB);
    loop.run({.live_bytes = MiB}, 60);
    EXPECT_LT(loop.budget.capacity(), 100 * MiB);
  }
}

TEST(HeapBudget, LooksEverMoreRarelyForADropThatDoesNotCome) {
  Loop loop;
  loop.run({.live_bytes = 100 * MiB}, 20);
  const int before = loop.old_collections;
  loop.run({.live_bytes = 100 * MiB}, 1000);
  EXPECT_LT(loop.old_collections - before, 30);
}

int old_collections_in_fixed_heap(double promoted_share, Seconds young_cost) {
  Loop loop{{GiB, GiB}};
  loop.run({.live_bytes = 100 * MiB, .promoted_share = promoted_share, .young_cost = young_cost},
           500);
  EXPECT_EQ(loop.budget.capacity(), GiB);
  EXPECT_LE(loop.peak_bytes, GiB);
  return loop.old_collections;
}

TEST(HeapBudget, InAFixedHeapOldIsDueSoonerTheMoreYoungCollectionsCost) {
  EXPECT_LE(old_collections_in_fixed_heap(0.0, 50ms), 1);
  EXPECT_GT(old_collections_in_fixed_heap(0.01, 0ms), 0);
  EXPECT_GT(old_collections_in_fixed_heap(0.01, 50ms),
            2 * old_collections_in_fixed_heap(0.01, 1ms));
}

std::size_t old_bytes_when_due(HeapBudget::OldStyle style, Seconds marking) {
  HeapBudget budget{{GiB, GiB, 20 * MiB, style}};
  HeapBudget::Moment now{{}, 0, 100 * MiB, 100 * MiB};
  budget.after_old({1s, marking, {}, now.old_bytes}, now);
  while (!budget.old_is_due(now)) {
    now = {now.age + 10ms, now.allocated_bytes + 40 * MiB, now.used_bytes + 4 * MiB,
           now.old_bytes + 4 * MiB};
    budget.after_young({{}, 4 * MiB, 36 * MiB}, now);
  }
  return now.old_bytes;
}

TEST(HeapBudget, AConcurrentCollectionIsDueWhileThereIsRoomToFinishIt) {
  EXPECT_NEAR(old_bytes_when_due(paused, 0ms), 896 * MiB, 8 * MiB);
  // The marking of about 300 MiB takes 0.6 s, in which 240 MiB are promoted.
  EXPECT_LT(old_bytes_when_due(beside_young, 200ms), 7 * GiB / 8 - 240 * MiB);
  EXPECT_GT(old_bytes_when_due(beside_young, 1ms), 3 * GiB / 4);
  EXPECT_LT(old_bytes_when_due(alone, 20ms), old_bytes_when_due(beside_young, 20ms));
}

TEST(HeapBudget, FullCollectionsReplaceYoungOnesThatCostMoreButOnlyWithinTheGoal) {
  const auto replaced = [](double promoted_share, Seconds longest_pause) {
    Loop loop{{16 * MiB, 4 * GiB, {}, beside_young, false, longest_pause}};
    const Phase phase{.live_bytes = 60 * MiB, .promoted_share = promoted_share, .young_cost = 30ms};
    loop.run(phase, 30);
    loop.full_for_young = 0;
    loop.run(phase, 70);
    return loop.full_for_young;
  };
  EXPECT_GT(replaced(0.9, 120ms), 50);
  EXPECT_LT(replaced(0.9, 120ms), 70) << "a young one must be tried now and then";
  EXPECT_EQ(replaced(0.9, 6ms), 0);
  EXPECT_EQ(replaced(0.01, 120ms), 0);
}

TEST(HeapBudget, TheNurseryLeavesRoomForItsCopies) {
  const HeapBudget budget{{GiB, GiB}};
  const std::size_t nursery = budget.nursery_within(100 * MiB, {10 * MiB, 0.2});
  EXPECT_LE(nursery + nursery / 5 + 10 * MiB, 100 * MiB);
  EXPECT_GT(nursery, 65 * MiB);
  EXPECT_EQ(budget.nursery_within(100 * MiB, {}), 100 * MiB);
}

std::vector<Rung> climb(bool is_robbed) {
  std::vector<Rung> rungs;
  for (Ladder ladder; const std::optional<Rung> rung = ladder.next(is_robbed);)
    rungs.push_back(*rung);
  return rungs;
}

TEST(Ladder, TriesEachRungOnceAndGivesUp) {
  EXPECT_EQ(climb(false), (std::vector{Rung::young, Rung::old, Rung::thorough}));
}

TEST(Ladder, AThreadThatIsAlwaysRobbedGetsAllItsLastResortsAndNoMore) {
  EXPECT_TRUE(std::ranges::is_sorted(climb(true)));
  EXPECT_GT(std::ranges::count(climb(true), Rung::young), 1);
  EXPECT_EQ(std::ranges::count(climb(true), Rung::thorough), most_last_resorts);
}

TEST(Ladder, SkipsARungThatACollectorHasReached) {
  Ladder ladder;
  ASSERT_EQ(ladder.next(false), Rung::young);
  ladder.note_reached(Rung::old);
  EXPECT_EQ(ladder.next(false), Rung::thorough);
}

}  // namespace budget
}  // namespace
}  // namespace tenure::gc
