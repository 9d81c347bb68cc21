#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>

#include <tenure/cpp/heap.hpp>

#include "conservative/cell_sizes.hpp"
#include "libgc/environment.hpp"

namespace tenure::conservative {
namespace {

TEST(CellSizes, EveryOffsetOfEveryPageFindsItsCell) {
  for (std::size_t bytes = 16; bytes <= largest_cell_bytes;
       bytes = cell_bytes(class_for(bytes + 1))) {
    ASSERT_EQ(bytes % cell_alignment, 0);
    const std::size_t page_bytes = page_bytes_for_cells(bytes);
    ASSERT_LE(page_bytes / bytes, most_cells_in_page);
    ASSERT_LE(page_bytes % bytes, page_bytes / 8);
    const Reciprocal reciprocal{bytes};
    for (std::size_t offset = 15; offset < page_bytes; offset += cell_alignment) {
      ASSERT_TRUE(reciprocal.index_at(offset) == offset / bytes) << bytes << ' ' << offset;
    }
  }
  EXPECT_EQ(Reciprocal{GiB}.index_at(GiB - 1), 0);
}

libgc::Wishes wishes(const char* given, const std::map<std::string, const char*>& variables) {
  return libgc::read_wishes(Options::parse(given), [&](const char* name) {
    return variables.contains(name) ? variables.at(name) : nullptr;
  });
}

TEST(Wishes, SizesAreReadAsPeopleTypeThem) {
  for (const char* size : {"67108864", "65536k", "64M", "64m", " 64 MB\r\n"}) {
    const libgc::Wishes read =
        wishes("", {{"GC_MAXIMUM_HEAP_SIZE", size}, {"GC_INITIAL_HEAP_SIZE", size}});
    EXPECT_EQ(read.options.max_heap, 64 * MiB) << size;
    EXPECT_EQ(read.initial_heap_bytes, 64 * MiB) << size;
  }
  for (const char* none : {"", "0"})
    EXPECT_EQ(wishes("", {{"GC_MAXIMUM_HEAP_SIZE", none}}).options, Options{});
}

TEST(Wishes, YieldToTenuresOwnOptions) {
  const char* given = "--heap=1g --parallel-workers=2 --log=phases";
  const libgc::Wishes read = wishes(given, {{"GC_MAXIMUM_HEAP_SIZE", "8m"},
                                            {"GC_INITIAL_HEAP_SIZE", "8m"},
                                            {"GC_MARKERS", "1"},
                                            {"GC_PRINT_STATS", ""}});
  EXPECT_EQ(read.options, Options::parse(given));
  EXPECT_EQ(read.initial_heap_bytes, 0);
}

TEST(Wishes, MarkersOutrankProcessorsUnlessTheyAreBad) {
  EXPECT_EQ(wishes("", {{"GC_NPROCS", "4"}, {"GC_MARKERS", "2"}}).options.parallel_workers, 2);
  const libgc::Wishes read = wishes("", {{"GC_NPROCS", "4"}, {"GC_MARKERS", "0"}});
  EXPECT_EQ(read.options.parallel_workers, 4);
  EXPECT_THAT(read.complaints, testing::ElementsAre(testing::StartsWith("GC_MARKERS is ignored")));
}

TEST(Conservative, IsRefusedToAProgramWithBarriers) {
  EXPECT_THAT([] { const Heap heap{"--collector=conservative"}; },
              testing::ThrowsMessage<OptionError>(testing::HasSubstr("tenure run")));
}

}  // namespace
}  // namespace tenure::conservative
