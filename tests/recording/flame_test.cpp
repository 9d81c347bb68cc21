#include "report/flame.hpp"

#include <fmt/format.h>

#include "report/page.hpp"
#include "scripted.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

using testing::Contains;
using testing::UnorderedElementsAre;

/// Each as its depth, the bytes that it spans, and its name.
std::vector<std::string> boxes_of(const ScriptedRecording& recording,
                                  std::size_t max_nodes = 1000) {
  const tool::Profile profile = recording.profile();
  std::vector<std::string> texts;
  for (const tool::FlameBox& box : lay_out_flames(profile.allocations.calls, max_nodes)) {
    texts.push_back(fmt::format("{} {}-{} {}", box.depth, box.start_bytes,
                                box.start_bytes + box.bytes, box.name));
  }
  return texts;
}

TEST(Flames, StandEachFrameOnItsCallerAndTheTypeOnTop) {
  ScriptedRecording recording{Writer::tenure};
  const Frame main{"main", "service", -1};
  const Frame add{"shop::Cart::add", "cart.cpp", 36};
  recording.allocate("Cart", 10, {{main}});
  recording.allocate("Item", 30, {{add, main}});
  recording.allocate("Item", 40, {{add, main}});
  recording.allocate("Item", 5, {});
  EXPECT_THAT(boxes_of(recording),
              UnorderedElementsAre("0 0-85 All allocation", "1 0-80 main (service)",
                                   "2 0-70 shop::Cart::add (cart.cpp:36)", "3 0-70 Item",
                                   "2 70-80 Cart", "1 80-85 [no stack]", "2 80-85 Item"));
}

TEST(Flames, TakeAJvmsTlabsOnlyWithoutSamples) {
  ScriptedRecording recording{Writer::jvm};
  recording.open_tlab("[B", 64, {{{"add", "shop/Cart", 12}}});
  recording.open_tlab("[B", 64, {{{"add", "shop/Cart", 13}}});
  EXPECT_THAT(boxes_of(recording),
              ElementsAre("0 0-128 All allocation", "1 0-128 shop.Cart.add", "2 0-128 byte[]"));
  // A thread's first sample is left out, as it reaches back before the recording.
  for (const std::size_t bytes : {9000, 7}) recording.allocate("[I", bytes, {{{"run", "Job", 1}}});
  EXPECT_THAT(boxes_of(recording),
              ElementsAre("0 0-7 All allocation", "1 0-7 Job.run", "2 0-7 int[]"));
}

TEST(Flames, AreLeftOutWithoutStacks) {
  ScriptedRecording recording{Writer::tenure};
  recording.allocate("Item", 5, {});
  EXPECT_THAT(boxes_of(recording), IsEmpty());

  const auto earliest = tool::Recording::open(TENURE_SOURCE_DIR "/tests/recording/data/0.1.jfr");
  const tool::Allocations allocations = read_profile(earliest, "0.1").allocations;
  EXPECT_THAT(allocations.bytes_by_type, Not(IsEmpty()));
  EXPECT_TRUE(lay_out_flames(allocations.calls, 1000).empty());
}

TEST(Flames, MarkAStackThatLostItsBase) {
  ScriptedRecording recording{Writer::tenure};
  recording.allocate("Leaf", 1, {{{"cut", "a.c", 1}}, true});
  Stack deep{std::vector<Frame>(5000, {"recurse", "a.c", 2})};
  deep.frames.front() = {"innermost", "a.c", 3};
  recording.allocate("Leaf", 2, deep);
  EXPECT_THAT(boxes_of(recording), Contains("1 0-3 [truncated]"));
  EXPECT_THAT(boxes_of(recording), Contains("129 0-2 innermost (a.c:3)"));
}

TEST(Flames, FoldTheLightestFramesAndLoseNoBytes) {
  ScriptedRecording recording{Writer::tenure};
  for (int line = 1; line <= 10; ++line) recording.allocate("Small", 1, {{{"rare", "a.c", line}}});
  recording.allocate("Large", 90, {{{"hot", "a.c", 20}}});
  EXPECT_THAT(boxes_of(recording, 3), ElementsAre("0 0-100 All allocation", "1 0-90 hot (a.c:20)",
                                                  "2 0-90 Large", "1 90-100 [smaller ones]"));
}

TEST(Flames, KeepThePageSmall) {
  ScriptedRecording recording{Writer::tenure};
  for (int line = 1; line <= 30'000; ++line) recording.allocate("Leaf", 1, {{{"f", "a.c", line}}});
  const tool::Profile profile = recording.profile();
  const std::string page = tool::render_page({&profile, 1});
  EXPECT_LT(page.size(), tool::page_template.size() + 200'000);
  EXPECT_NE(page.find("f (a.c:1)"), std::string::npos);
}

}  // namespace
}  // namespace tenure::test
