#include "base/block_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

#include "support/process.hpp"

namespace tenure::gc {
namespace {

std::span<std::uint8_t> take_filled(BlockPool& pool, std::size_t bytes) {
  const std::span block{static_cast<std::uint8_t*>(pool.take(bytes)), bytes};
  std::ranges::fill(block, static_cast<std::uint8_t>(bytes));
  return block;
}

TEST(BlockPool, BlocksOfEverySizeAreAlignedAndKeepTheirBytes) {
  BlockPool pool;
  std::mt19937 random{1};
  std::vector<std::span<std::uint8_t>> blocks(500);
  const auto give_back = [&](std::span<std::uint8_t> block) {
    if (block.empty()) return;
    ASSERT_EQ(std::ranges::count(block, static_cast<std::uint8_t>(block.size())), block.size());
    pool.give_back(block.data(), block.size());
  };
  for (int count = 0; count < test::scaled(20'000); ++count) {
    std::span<std::uint8_t>& block = blocks[random() % blocks.size()];
    give_back(block);
    const std::size_t most_bytes = std::size_t{4} << random() % 17;
    block = take_filled(pool, 1 + random() % most_bytes);
    const std::size_t alignment = std::min<std::size_t>(block.size() & -block.size(), 64);
    ASSERT_EQ(address_of(block.data()) % alignment, 0);
  }
  std::ranges::for_each(blocks, give_back);
  pool.unmap_spares();
}

TEST(BlockPool, WhatCameBackIsUsedAgainWithoutTheSystem) {
  BlockPool pool;
  for (const std::size_t bytes : {100 * KiB, MiB}) {
    pool.give_back(take_filled(pool, bytes + 1).data(), bytes + 1);
    auto* again = static_cast<std::uint8_t*>(pool.take(bytes + 9));
    EXPECT_EQ(*again, 1) << "a new mapping holds zeros";
    pool.give_back(again, bytes + 9);
  }
  pool.unmap_spares();
}

TEST(BlockPool, MemoryGoesBackAfterAPeak) {
  if (test::is_instrumented) GTEST_SKIP() << "the host's own memory would be counted";
  BlockPool pool;
  for (const std::size_t bytes : {512 * std::size_t{1}, 20 * KiB, 300 * KiB, 8 * MiB}) {
    std::vector<void*> blocks(32 * MiB / bytes);
    const std::size_t before = test::resident_bytes();
    for (void*& block : blocks) block = take_filled(pool, bytes).data();
    for (void* block : blocks) pool.give_back(block, bytes);
    EXPECT_LT(test::resident_bytes(), before + SpareMappings::most_spare_bytes + MiB);
    pool.unmap_spares();
    EXPECT_LT(test::resident_bytes(), before + MiB);
  }
}

}  // namespace
}  // namespace tenure::gc
