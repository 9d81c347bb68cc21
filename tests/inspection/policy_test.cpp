// The parts of a recording's search for leaks that need no heap.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "inspection/growth_watch.hpp"
#include "platform/frame_names.hpp"
#include "telemetry/flight/survivors.hpp"

namespace tenure::test {
namespace {

using namespace std::chrono_literals;

TEST(GrowthWatch, LooksOnlyWhileDataGrowsAndThePauseIsShortAndRare) {
  inspection::GrowthWatch watch{20ms};
  Instant now{};
  const auto is_due = [&](Duration later, std::size_t objects, std::size_t mib) {
    return watch.is_look_due(objects, {mib * MiB, 0}, now += later);
  };
  EXPECT_FALSE(is_due(1s, 100'000, 100));
  EXPECT_FALSE(is_due(1s, 100'000, 120)) << "6 ms are too much of a second";
  EXPECT_TRUE(is_due(3s, 100'000, 120));
  EXPECT_FALSE(is_due(1h, 100'000, 125));
  EXPECT_FALSE(is_due(1h, 100'000, 50));
  EXPECT_TRUE(is_due(1s, 100'000, 60)) << "it grows again after a fall";
  EXPECT_FALSE(is_due(1h, 1'000'000, 900)) << "the pause would be 60 ms";
  EXPECT_FALSE(watch.is_look_due(10, {GiB, GiB}, now + 1h)) << "few objects, but many slots";
}

TEST(SamplingRate, FollowsTheCpuTimeThatTheProcessUses) {
  EXPECT_NEAR(static_cast<double>(affordable_samples_per_second(1, 10us)), 300, 1);
  EXPECT_EQ(affordable_samples_per_second(0.001, 10us), fewest_samples_per_second);
  EXPECT_EQ(affordable_samples_per_second(64, 10us), most_samples_per_second);
}

class SurvivingSamples : public testing::Test {
 protected:
  SampleId add(const char* type, std::size_t weight) {
    const SampleId id{++count};
    survivors.add({now += 1us, {}, type, 16, 0, weight, id, {}}, {});
    return id;
  }

  flight::Survivors survivors;
  Instant now{};
  std::uint64_t count = 0;
};

TEST_F(SurvivingSamples, OneThatIsNewerThanAMarkingWaitsForTheNext) {
  const SampleId kept = add("kept", 1);
  add("dead", 1);
  const Instant start = now + 1ns;
  const SampleId late = add("late", 1);
  ASSERT_EQ(survivors.judge(start, std::vector{kept}).size(), 1U);
  const auto living = survivors.judge(now + 1ns, std::vector{late});
  ASSERT_EQ(living.size(), 1U);
  EXPECT_EQ(living[0].type_name, "late");
}

TEST_F(SurvivingSamples, AFloodOfGarbageLeavesAFairDrawOfTheLiving) {
  std::vector<SampleId> living;
  for (int round = 0; round < 10; ++round) {
    for (int index = 0; index < 2000; ++index) {
      for (int dead = 0; dead < 10; ++dead) add("garbage", 1000);
      living.push_back(add(round < 5 ? "early" : "late", round < 5 ? 3000 : 1000));
    }
    static_cast<void>(survivors.judge(now + 1ns, living));
  }
  const auto drawn = survivors.judge(now + 1ns, living);
  ASSERT_EQ(drawn.size(), flight::Survivors::most_reported);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(drawn, "early", &flight::Survivor::type_name)),
              192, 30);
}

TEST(FrameNames, LoseTheirParametersAndReturnTypes) {
  for (const auto& [demangled, bare] : std::vector<std::pair<const char*, const char*>>{
           {"open_session(long)", "open_session"},
           {"shop::Cart::add(std::function<void (int)>) const", "shop::Cart::add"},
           {"(anonymous namespace)::grow(int) [clone .isra.0]", "(anonymous namespace)::grow"},
           {"std::pair<int, int> const& pick<unsigned long>(unsigned long)", "pick<unsigned long>"},
           {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"},
           {"auto run(int)::{lambda(auto:1)#1}::operator()<int>(int) const",
            "run(int)::{lambda(auto:1)#1}::operator()<int>"},
           {"Text::operator<<(char)", "Text::operator<<"},
           {"Handle<int>::operator->()", "Handle<int>::operator->"},
           {"operator new(unsigned long)", "operator new"},
           {"vtable for Shape", "vtable for Shape"}}) {
    EXPECT_EQ(gc::bare_function_name(demangled), bare);
  }
}

}  // namespace
}  // namespace tenure::test
