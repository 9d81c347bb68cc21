// The pause predictor and the choice of old pages, on simulated histories.
#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "collectors/regional/pause_model.hpp"

namespace tenure::gc {
namespace {

using namespace std::chrono_literals;

/// A program of 64-byte objects, on a machine whose pauses scatter by a fifth.
class SimulatedProgram {
 public:
  double survival = 0.1;
  Duration per_object = 30ns;
  Duration roots{};
  PauseModel model;

  Seconds pause(Seconds goal) {
    const std::size_t nursery = model.nursery_for(goal);
    WorkCounts work;
    work.copied_bytes = scale(nursery, survival);
    work.traced_objects = work.copied_bytes / 64;
    const auto time = std::chrono::duration_cast<Duration>(
        100us + roots +
        per_object * work.traced_objects * std::uniform_real_distribution{0.8, 1.2}(random_));
    model.learn({time, work, nursery / (256 * KiB), nursery, 0.0, {roots}});
    return time;
  }

  void expect_to_settle_within(Seconds goal) {
    for (int count = 0; count < 10; ++count) pause(goal);
    for (int count = 0; count < 200; ++count) {
      const Seconds time = pause(goal);
      ASSERT_LE(time, goal);
      ASSERT_GE(time, goal * survival / 3) << "the nursery is needlessly small";
    }
  }

 private:
  std::mt19937 random_{1};
};

TEST(PauseModel, MeetsShortAndLongGoals) {
  SimulatedProgram{}.expect_to_settle_within(2ms);
  SimulatedProgram{}.expect_to_settle_within(200ms);
}

TEST(PauseModel, FollowsAChangeInSurvivalOrSpeed) {
  SimulatedProgram program;
  program.expect_to_settle_within(10ms);
  program.survival = 0.6;
  program.expect_to_settle_within(10ms);
  program.per_object = 90ns;
  program.expect_to_settle_within(10ms);
}

TEST(PauseModel, CountsRootsAgainstTheGoal) {
  SimulatedProgram program;
  program.roots = 2500us;
  program.expect_to_settle_within(10ms);
}

TEST(PauseModel, MissesAGoalThatRootsUseUpRatherThanDoLittleButPause) {
  for (const Duration roots : {6ms, 10ms, 100ms}) {
    SimulatedProgram program;
    program.roots = roots;
    for (int count = 0; count < 20; ++count) program.pause(10ms);
    EXPECT_EQ(program.model.root_time(), roots);
    EXPECT_GT(program.pause(10ms), 1.25 * roots);
    EXPECT_LT(program.pause(10ms), 2.5 * roots);
  }
}

TEST(PauseModel, StaysWithinTwiceTheGoalWhenEverythingSuddenlySurvives) {
  SimulatedProgram program;
  program.survival = 0.02;
  for (int count = 0; count < 20; ++count) program.pause(10ms);
  program.survival = 1.0;
  EXPECT_LT(program.pause(10ms), 20ms);
}

TEST(PauseModel, LearnsWhatSlotsCostApartFromObjects) {
  PauseModel model;
  const std::size_t nursery = model.nursery_for(10ms);
  model.learn({4ms, {.remembered_slots = 1'000'000}, 1, 0});
  EXPECT_NEAR(static_cast<double>(model.slots_for(10ms)), 1'500'000, 50'000);
  EXPECT_EQ(model.nursery_for(10ms), nursery);
}

TEST(PauseModel, DoesNotLeapToASizeThatItHasNotSeen) {
  PauseModel model;
  model.learn({10us, {}, 16, 4 * MiB});
  EXPECT_LE(model.nursery_for(200ms), 16 * MiB);
}

TEST(OldPageChoice, PrefersGarbagePerPredictedTime) {
  constexpr PauseModel::OldPage sparse{200 * KiB, 56 * KiB, 500, 500};
  constexpr PauseModel::OldPage dense{60 * KiB, 196 * KiB, 2'000, 2'000};
  constexpr PauseModel::OldPage sparse_but_popular{200 * KiB, 56 * KiB, 500, 500'000};
  EXPECT_GT(sparse.yield(), dense.yield());
  EXPECT_GT(dense.yield(), sparse_but_popular.yield());
}

TEST(OldPageChoice, StopsAtTheGoalOrTheRoomButAlwaysAdvances) {
  const PauseModel model;
  const std::vector<PauseModel::OldPage> pages(1000, {156 * KiB, 100 * KiB, 2'000, 2'000});
  const std::size_t count = model.old_pages_for(pages, 10ms, MiB, GiB);
  EXPECT_GT(count, 10);
  EXPECT_LE(model.predict(MiB, static_cast<double>(count) * pages[0].units()), 10ms);
  EXPECT_EQ(model.old_pages_for(pages, 10ms, MiB, 350 * KiB), 3);
  EXPECT_EQ(model.old_pages_for(pages, 1us, MiB, GiB), 1);
  EXPECT_EQ(model.old_pages_for(pages, 10ms, MiB, 0), 0);
}

}  // namespace
}  // namespace tenure::gc
