#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include <tenure/detail/scanned_blocks.h>

#include "base/address.hpp"
#include "base/units.hpp"
#include "runtime/outside_tags.hpp"

namespace tenure::gc {

/// Which words of a block are known to be slots.
class BlockLayout {
 public:
  explicit constexpr BlockLayout(std::uint64_t bits) : bits_{bits} {}

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

  /// Calls `visit(address, is_slot)` for each word.
  template <class Visit>
  [[gnu::always_inline]] void for_each_word(Range block, Visit visit) const {
    constexpr unsigned slot_bits = TENURE_DETAIL_LAYOUT_SLOT_BITS;
    const std::size_t element_words = bits_ >> slot_bits;
    std::size_t index = 0;
    for (Address at = block.begin; at != block.end; at += word_bytes) {
      visit(at, index < slot_bits && (bits_ >> index & 1) != 0);
      if (++index == element_words) index = 0;
    }
  }

 private:
  std::uint64_t bits_;
};

/// The memory outside the heaps that every collection reads: that of standard containers of slots,
/// and of tenure_scanned_alloc(). It belongs to the process, as a container may outlive any heap.
///
/// Blocks are cut from chunks of one size class each, so a pause reads them in the order of their
/// addresses, and can tell which block any address lies in. A pause takes this class's locks, so
/// the caller gets and frees the memory of the chunks.
class ScannedBlocks {
 public:
  static constexpr std::size_t least_alignment = alignof(std::max_align_t);

  struct Request {
    std::size_t bytes;
    std::size_t alignment;
    BlockLayout layout;
  };

  /// Lies at the start of its own memory.
  class Chunk {
   public:
    /// The blocks that have ever been in use, with their headers.
    [[nodiscard]] Range extent() const { return Range::sized(first_, cut_ * stride_); }
    [[nodiscard]] std::size_t size() const { return cut_; }
    /// For an address in its extent.
    [[nodiscard]] std::size_t index_of(Address address) const {
      return (address - first_) / stride_;
    }
    [[nodiscard]] Range block(std::size_t index) const {
      return Range::sized(first_ + index * stride_ + sizeof(Header), stride_ - sizeof(Header));
    }
    [[nodiscard]] bool is_in_use(std::size_t index) const {
      return Header::of(block(index).begin).chunk != nullptr;
    }
    [[nodiscard]] BlockLayout layout(std::size_t index) const {
      return BlockLayout{Header::of(block(index).begin).layout_or_next};
    }

   private:
    friend class ScannedBlocks;

    [[nodiscard]] bool is_full() const { return in_use_ == capacity_; }
    [[nodiscard]] void* take(const Request& request);
    void put_back(Address start);

    Chunk* next_ = nullptr;
    Chunk* previous_ = nullptr;
    Address first_ = 0;
    std::size_t stride_ = 0;
    Address first_free_ = 0;
    std::uint32_t capacity_ = 0;
    std::uint32_t cut_ = 0;
    std::uint32_t in_use_ = 0;
    std::uint16_t shard_ = 0;
    std::uint16_t size_class_ = 0;
  };

  [[nodiscard]] static ScannedBlocks& of_process();

  /// A block of zeros, or null if that needs a new chunk.
  [[nodiscard]] void* allocate(const Request& request);
  /// The size of that chunk. The request may not exceed PTRDIFF_MAX / 2.
  [[nodiscard]] static std::size_t chunk_bytes_for(const Request& request);
  /// Makes that many zeros a chunk, and allocates in it.
  [[nodiscard]] void* allocate_in(void* zeros, const Request& request);
  /// Returns the memory of the block's chunk if that is no longer needed, or else null.
  [[nodiscard]] void* free(void* block);
  /// At least what was asked for.
  [[nodiscard]] static std::size_t size_of(const void* block);

  /// Of all chunks.
  [[nodiscard]] std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  [[nodiscard]] OutsideTags& outside_tags() { return outside_tags_; }
  [[nodiscard]] const OutsideTags& outside_tags() const { return outside_tags_; }

  /// Keeps all threads from making or freeing blocks and outside tags, as for a pause or a fork.
  void lock();
  void unlock();

  /// While it is locked.
  template <class Visit>
  void for_each_chunk(Visit visit) const {
    const auto visit_all = [&](const Chunk* chunk) {
      for (; chunk != nullptr; chunk = chunk->next_) visit(*chunk);
    };
    for (const Shard& shard : shards_) {
      visit_all(shard.full);
      for (const Chunk* first : shard.with_room) visit_all(first);
    }
  }

 private:
  static constexpr std::size_t class_count = 28;
  static constexpr std::size_t shard_count = 16;

  struct alignas(least_alignment) Header {
    Chunk* chunk;                  // Null while the block is free.
    std::uint64_t layout_or_next;  // The chunk's next free block, while it is free.

    static Header& of(Address block) { return *pointer_at<Header>(block - sizeof(Header)); }
  };

  // Threads take turns to be given one, so that they rarely share a lock.
  struct alignas(128) Shard {
    std::mutex mutex;
    std::array<Chunk*, class_count> with_room{};
    Chunk* full = nullptr;
  };

  [[nodiscard]] static std::size_t class_of(const Request& request);
  [[nodiscard]] std::size_t own_shard();
  static void link(Chunk*& first, Chunk& chunk);
  static void unlink(Chunk*& first, Chunk& chunk);

  std::array<Shard, shard_count> shards_{};
  OutsideTags outside_tags_;
  std::atomic<std::size_t> bytes_{0};
  std::atomic<std::size_t> threads_{0};
};

}  // namespace tenure::gc
