#include "runtime/scanned_blocks.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "base/report.hpp"
#include "platform/sanitizer.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t shared_chunk_bytes = 32 * KiB;

// The sizes go up in steps of 16 bytes to 128, and then in four steps for each doubling.
constexpr std::size_t bytes_of_block_class(std::size_t size_class) {
  return size_class < 8 ? 16 * (size_class + 1) : (size_class % 4 + 5) << (size_class / 4 + 3);
}

constexpr std::size_t block_class_for(std::size_t bytes) {
  const std::size_t last = saturating_subtract(bytes, 1);
  if (last < 128) return last / 16;
  const auto shift = static_cast<std::size_t>(std::bit_width(last)) - 3;
  return 4 * (shift - 4) + (last >> shift);
}

static_assert(bytes_of_block_class(block_class_for(128)) == 128);
static_assert(bytes_of_block_class(block_class_for(129)) == 160);
static_assert(bytes_of_block_class(block_class_for(4096)) == 4096);

}  // namespace

void* ScannedBlocks::Chunk::take(const Request& request) {
  const Address start = first_free_ != 0 ? first_free_ : block(cut_++).begin;
  Header& header = Header::of(start);
  first_free_ = header.layout_or_next;
  header = {this, request.layout.bits()};
  ++in_use_;
  sanitizer::allow(Range::sized(start, stride_ - sizeof(Header)));
  return pointer_at(start);
}

void ScannedBlocks::Chunk::put_back(Address start) {
  const Range words = Range::sized(start, stride_ - sizeof(Header));
  std::memset(pointer_at(start), 0, words.size());
  sanitizer::forbid(words);
  Header::of(start) = {nullptr, std::exchange(first_free_, start)};
  --in_use_;
}

ScannedBlocks& ScannedBlocks::of_process() {
  static_assert(std::is_trivially_destructible_v<ScannedBlocks>, "it must outlive every global");
  static constinit ScannedBlocks blocks;
  return blocks;
}

// `class_count` for a block that has a chunk to itself.
std::size_t ScannedBlocks::class_of(const Request& request) {
  if (request.alignment > least_alignment) return class_count;
  return std::min(block_class_for(request.bytes), class_count);
}

std::size_t ScannedBlocks::own_shard() {
  static constinit thread_local std::size_t shard = shard_count;
  if (shard == shard_count) shard = threads_.fetch_add(1, std::memory_order_relaxed) % shard_count;
  return shard;
}

void ScannedBlocks::link(Chunk*& first, Chunk& chunk) {
  chunk.previous_ = nullptr;
  chunk.next_ = std::exchange(first, &chunk);
  if (chunk.next_ != nullptr) chunk.next_->previous_ = &chunk;
}

void ScannedBlocks::unlink(Chunk*& first, Chunk& chunk) {
  (chunk.previous_ != nullptr ? chunk.previous_->next_ : first) = chunk.next_;
  if (chunk.next_ != nullptr) chunk.next_->previous_ = chunk.previous_;
}

void* ScannedBlocks::allocate(const Request& request) {
  const std::size_t size_class = class_of(request);
  if (size_class == class_count) return nullptr;
  Shard& shard = shards_[own_shard()];
  const std::scoped_lock guard{shard.mutex};
  Chunk* const chunk = shard.with_room[size_class];
  if (chunk == nullptr) return nullptr;
  void* const block = chunk->take(request);
  if (chunk->is_full()) {
    unlink(shard.with_room[size_class], *chunk);
    link(shard.full, *chunk);
  }
  return block;
}

std::size_t ScannedBlocks::chunk_bytes_for(const Request& request) {
  if (class_of(request) != class_count) return shared_chunk_bytes;
  return sizeof(Chunk) + sizeof(Header) + std::max(request.alignment, least_alignment) +
         round_up(request.bytes, word_bytes);
}

void* ScannedBlocks::allocate_in(void* zeros, const Request& request) {
  const std::size_t size_class = class_of(request);
  const bool is_shared = size_class != class_count;
  Chunk& chunk = *::new (zeros) Chunk;
  const Address first_block = round_up(address_of(zeros) + sizeof(Chunk) + sizeof(Header),
                                       std::max(request.alignment, least_alignment));
  chunk.first_ = first_block - sizeof(Header);
  chunk.stride_ = sizeof(Header) + (is_shared ? bytes_of_block_class(size_class)
                                              : round_up(request.bytes, word_bytes));
  const std::size_t room = address_of(zeros) + chunk_bytes_for(request) - chunk.first_;
  chunk.capacity_ = static_cast<std::uint32_t>(is_shared ? room / chunk.stride_ : 1);
  chunk.size_class_ = static_cast<std::uint16_t>(size_class);
  chunk.shard_ = static_cast<std::uint16_t>(own_shard());
  void* const block = chunk.take(request);

  Shard& shard = shards_[chunk.shard_];
  const std::scoped_lock guard{shard.mutex};
  link(is_shared ? shard.with_room[size_class] : shard.full, chunk);
  bytes_.fetch_add(chunk.capacity_ * chunk.stride_, std::memory_order_relaxed);
  return block;
}

void* ScannedBlocks::free(void* block) {
  Chunk* const chunk = Header::of(address_of(block)).chunk;
  TENURE_CHECK(chunk != nullptr, "scanned memory was freed twice");
  // A container in it may have been moved by its bytes, or never destroyed.
  outside_tags_.remove(Range::sized(address_of(block), size_of(block)));
  Shard& shard = shards_[chunk->shard_];
  const std::scoped_lock guard{shard.mutex};
  if (chunk->is_full()) unlink(shard.full, *chunk);
  if (chunk->size_class_ != class_count) {
    Chunk*& with_room = shard.with_room[chunk->size_class_];
    if (chunk->is_full()) link(with_room, *chunk);
    chunk->put_back(address_of(block));
    // The last one stays, or a container that comes and goes would take a chunk each time.
    const bool is_last = with_room == chunk && chunk->next_ == nullptr;
    if (chunk->in_use_ != 0 || is_last) return nullptr;
    unlink(with_room, *chunk);
    sanitizer::allow(chunk->extent());
  }
  bytes_.fetch_sub(chunk->capacity_ * chunk->stride_, std::memory_order_relaxed);
  return chunk;
}

std::size_t ScannedBlocks::size_of(const void* block) {
  return Header::of(address_of(block)).chunk->block(0).size();
}

void ScannedBlocks::lock() {
  for (Shard& shard : shards_) shard.mutex.lock();
  outside_tags_.lock();
}

void ScannedBlocks::unlock() {
  outside_tags_.unlock();
  for (Shard& shard : shards_) shard.mutex.unlock();
}

}  // namespace tenure::gc
