// From Options to a plan.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

#include "config/plans.hpp"
#include "config/settings.hpp"

namespace tenure::test {
namespace {

using enum CollectorKind;

TEST(PlannedCollector, IsRegionalFromTwoCpusAnd1792MiB) {
  EXPECT_EQ(plan_of("--cpus=2 --memory=1792m").collector, regional);
  EXPECT_EQ(plan_of("--cpus=1001m --memory=1792m").collector, regional);
  EXPECT_EQ(plan_of("--cpus=64 --memory=1791m").collector, serial);
  EXPECT_EQ(plan_of("--cpus=1 --memory=64g").collector, serial);
}

TEST(PlannedCollector, FollowsTheGoalUnlessNamed) {
  EXPECT_EQ(plan_of("--goal=latency --cpus=1 --memory=128m").collector, concurrent);
  EXPECT_EQ(plan_of("--goal=throughput --cpus=2 --memory=128m").collector, parallel);
  EXPECT_EQ(plan_of("--goal=throughput --cpus=1").collector, serial);
  EXPECT_EQ(plan_of("--collector=parallel --goal=latency").collector, parallel);
}

TEST(PlannedWorkers, FollowTheCpus) {
  constexpr std::array<unsigned, 3> rows[] = {{1, 1, 1},   {2, 2, 2},    {3, 3, 2},
                                              {4, 4, 1},   {8, 8, 2},    {9, 8, 3},
                                              {16, 13, 4}, {64, 43, 16}, {4096, 256, 256}};
  for (const auto& [cpus, in_pauses, beside] : rows) {
    const Plan plan = plan_of(fmt::format("--collector=regional --cpus={}", cpus));
    EXPECT_EQ(plan.parallel_workers, in_pauses) << cpus;
    EXPECT_EQ(plan.concurrent_workers, beside) << cpus;
    EXPECT_TRUE(plan.adapts_workers);
  }
}

TEST(PlannedWorkers, AreFixedWhenGiven) {
  const Plan plan = plan_of("-XX:ParallelGCThreads=5 --concurrent-workers=0");
  EXPECT_EQ(plan.parallel_workers, 5U);
  EXPECT_EQ(plan.concurrent_workers, 0U);
  EXPECT_FALSE(plan.adapts_workers);
  EXPECT_EQ(plan_of("--collector=serial --parallel-workers=5").parallel_workers, 1U);
}

TEST(PlannedCpus, WholeMillicpusAreNotRoundedUp) {
  for (unsigned cpus = 1; cpus <= 256; ++cpus) {
    ASSERT_EQ(plan_of(fmt::format("--cpus={}000m", cpus)).cpus, cpus);
  }
}

TEST(PlannedHeap, StartsSmallAndEndsAtAQuarterOfABareMachine) {
  const Plan plan = plan_of("");
  EXPECT_EQ(plan.min_heap_bytes, 16 * MiB);
  EXPECT_EQ(plan.max_heap_bytes, 4 * GiB);
  EXPECT_EQ(plan.reserve_heap_bytes, 4 * GiB);
  EXPECT_FALSE(plan.nursery_bytes);
}

TEST(PlannedHeap, TakesMostOfALimitAndLeavesRoomForItsTables) {
  for (std::size_t limit = 64 * MiB; limit <= 1024 * GiB; limit *= 2) {
    const Plan plan = plan_of(Options{.memory = limit});
    EXPECT_GT(plan.max_heap_bytes, limit * 7 / 10);
    EXPECT_LT(plan.max_heap_bytes * 11 / 10 + 8 * MiB, limit);
    EXPECT_TRUE(plan.follows_memory_limit);
  }
  EXPECT_EQ(plan_of("--memory=4m").max_heap_bytes, 2 * MiB);
}

TEST(PlannedHeap, KeepsGivenSizes) {
  using Bounds = std::pair<std::size_t, std::size_t>;
  const auto mib_of = [](std::string_view text) {
    const Plan plan = plan_of(text);
    EXPECT_FALSE(plan.follows_memory_limit) << text;
    EXPECT_EQ(plan.reserve_heap_bytes, plan.max_heap_bytes) << text;
    return Bounds{plan.min_heap_bytes / MiB, plan.max_heap_bytes / MiB};
  };
  EXPECT_EQ(mib_of("--memory=1g --heap=64m"), Bounds(64, 64));
  EXPECT_EQ(mib_of("--heap=64m -Xmx128m"), Bounds(64, 128));
  EXPECT_EQ(mib_of("-Xmx8m"), Bounds(8, 8));
  EXPECT_EQ(mib_of("-Xms1m -Xmx8m"), Bounds(2, 8));
  EXPECT_EQ(mib_of("-Xms8g"), Bounds(8192, 8192));
  EXPECT_EQ(mib_of("--memory=1g -XX:MaxRAMPercentage=75"), Bounds(16, 768));
  EXPECT_EQ(mib_of("-Xmx32m -XX:MaxRAMPercentage=75"), Bounds(16, 32));
}

TEST(PlannedAreas, StayInOrder) {
  using Sizes = std::array<std::size_t, 3>;
  const auto sizes_of = [](std::string_view text) {
    const AreaSizes areas = plan_of(text).areas;
    return Sizes{areas.waste_limit, areas.min, areas.preferred};
  };
  EXPECT_EQ(sizes_of(""), (Sizes{2048, 2048, 16384}));
  EXPECT_EQ(sizes_of("--area-min=32k"), (Sizes{2048, 32768, 32768}));
  EXPECT_EQ(sizes_of("--area-min=1"), (Sizes{16, 16, 16384}));
  EXPECT_EQ(sizes_of("--area-preferred=1001"), (Sizes{1008, 1008, 1008}));
  EXPECT_EQ(sizes_of("--area-waste-limit=4k"), (Sizes{4096, 4096, 16384}));
  EXPECT_EQ(sizes_of("--area-waste-limit=0"), (Sizes{0, 2048, 16384}));
}

TEST(PlannedAreas, AdaptUnlessPreferredIsGiven) {
  EXPECT_TRUE(plan_of("--area-min=4k").areas.adaptive);
  EXPECT_FALSE(plan_of("--area-preferred=16k").areas.adaptive);
}

TEST(PlannedRecording, HasNoLimitAtZero) {
  EXPECT_FALSE(plan_of("").recording);
  const RecordingPlan recording =
      plan_of("--record=a.jfr --record-duration=0 --record-max-size=0").recording.value();
  EXPECT_EQ(recording.file, "a.jfr");
  EXPECT_FALSE(recording.duration);
  EXPECT_FALSE(recording.max_bytes);
}

// The settings are read back from the plan, so this follows each option all the way into it.
TEST(Settings, ShowWhatWasGiven) {
  const std::vector<std::string> values = {
      "concurrent", "latency", "7 ms",     "64 MiB",  "64 MiB", "64 MiB", "6.25",    "8 MiB",
      "3 s",        "1 KiB",   "4 KiB",    "8 bytes", "3",      "1 GiB",  "/x",      "5",
      "6",          "off",     "gc,areas", "a.log",   "4",      "2 MiB",  "jrockit", "pid",
      "on",         "9 ms",    "a.jfr",    "1 min",   "5 MiB",  "2 h",    "8 s",     "off",
      "off",        "on",      "on",       "11",      "12",     "13",     "on",      "on"};
  const std::vector<OptionInfo> table = list_options();
  ASSERT_EQ(values.size(), table.size());
  Options options;
  for (std::size_t row = 0; row < table.size(); ++row) options.set(table[row].name, values[row]);

  const std::vector<Finding> settings = settings_of(plan_of(options));
  for (std::size_t row = 0; row < table.size(); ++row) {
    EXPECT_EQ(settings.at(row).value, values[row]) << table[row].name;
    EXPECT_EQ(settings.at(row).origin, "given") << table[row].name;
  }
}

TEST(Settings, ShowNoZeroForADefault) {
  for (const Finding& setting : settings_of(plan_of(""))) {
    EXPECT_FALSE(setting.value.empty() || setting.value.starts_with('0')) << setting.name;
    EXPECT_EQ(setting.origin, "chosen") << setting.name;
  }
}

}  // namespace
}  // namespace tenure::test
