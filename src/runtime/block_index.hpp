#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "base/list.hpp"
#include "runtime/scanned_blocks.hpp"

namespace tenure::gc {

/// Numbers the scanned blocks, and finds them by address. They stay locked while it lives.
class BlockIndex {
 public:
  struct Block {
    Range words;
    BlockLayout layout;
    std::size_t number;
  };

  explicit BlockIndex(const ScannedBlocks& blocks) {
    blocks.for_each_chunk([&](const ScannedBlocks::Chunk& chunk) {
      chunks_.push_back({chunk.extent(), &chunk, size_});
      size_ += chunk.size();
    });
    std::ranges::sort(chunks_, {}, begin_of);
  }

  /// Greater than every block's number.
  [[nodiscard]] std::size_t size() const { return size_; }
  /// From the lowest block to the highest.
  [[nodiscard]] Range extent() const {
    if (chunks_.empty()) return {};
    return {chunks_.front().extent.begin, chunks_.back().extent.end};
  }

  /// The block in use that holds an address, which may be any word.
  [[nodiscard]] std::optional<Block> holding(Address address) const {
    const auto next = std::ranges::upper_bound(chunks_, address, {}, begin_of);
    if (next == chunks_.begin() || !next[-1].extent.contains(address)) return std::nullopt;
    const Entry& entry = next[-1];
    const std::size_t index = entry.chunk->index_of(address);
    if (!entry.chunk->is_in_use(index) || !entry.chunk->block(index).contains(address)) {
      return std::nullopt;
    }
    return entry.block(index);
  }

  [[nodiscard]] std::optional<Block> starting_at(Address address) const {
    const std::optional<Block> block = holding(address);
    return block && block->words.begin == address ? block : std::nullopt;
  }

  /// Visits the blocks in use.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : chunks_) {
      for (std::size_t index = 0; index < entry.chunk->size(); ++index) {
        if (entry.chunk->is_in_use(index)) visit(entry.block(index));
      }
    }
  }

 private:
  struct Entry {
    Range extent;
    const ScannedBlocks::Chunk* chunk;
    std::size_t first_number;

    [[nodiscard]] Block block(std::size_t index) const {
      return {chunk->block(index), chunk->layout(index), first_number + index};
    }
  };

  static constexpr auto begin_of = [](const Entry& entry) { return entry.extent.begin; };

  List<Entry> chunks_;
  std::size_t size_ = 0;
};

}  // namespace tenure::gc
