// Which memory the kernel is believed to know as untouched.
#include "platform/page_map.hpp"

#include <gtest/gtest.h>

#include "platform/virtual_memory.hpp"
#include "support/process.hpp"

namespace tenure::gc {
namespace {

TEST(PageMap, IsNotBelievedInAProcessThatWasRestoredFromACheckpoint) {
  constexpr std::size_t unit = 64 * KiB;
  const Mapping memory{huge_page_bytes};  // One this large never gets huge pages.
  const Range range = Range::sized(round_up(memory.begin(), unit), 8 * unit);
  *pointer_at<volatile char>(range.begin) = 1;
  const auto count_touched = [&](ProcessLife since) {
    int count = 0;
    for_each_touched(range, unit, since, [&](Address) { ++count; });
    return count;
  };
  const ProcessLife life = ProcessLife::current();
  EXPECT_EQ(count_touched({life.id, life.start_ticks + 1}), 8);
  if (test::under_emulator) return;  // Its map may be of other addresses.
  EXPECT_NE(life.start_ticks, 0);
  EXPECT_EQ(count_touched(life), 1);
  EXPECT_EQ(count_touched({life.id + 1, life.start_ticks + 1}), 1) << "as in the child of a fork";
}

}  // namespace
}  // namespace tenure::gc
