#include "base/list.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <new>

#include "base/bitmap.hpp"
#include "base/block_pool.hpp"

namespace tenure::reserve {
namespace {

using namespace gc;
using Blocks = Bitmap<64>;

// It costs only addresses until it is used.
constexpr std::size_t reserve_bytes = 16 * MiB;
alignas(Blocks::word_span) constinit std::array<std::byte, reserve_bytes> memory{};
constinit std::array<std::uint64_t, reserve_bytes / Blocks::word_span> taken_bits{};
constinit std::size_t taken_bytes = 0;
constinit BlockPool pool;

Range whole() { return Range::sized(address_of(memory.data()), reserve_bytes); }
Blocks taken() { return {address_of(taken_bits.data()), whole().begin}; }
std::size_t in_blocks(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), Blocks::word_span / 64);
}

}  // namespace

Range fixed_memory() { return whole(); }

void* allocate(std::size_t bytes) {
  std::unique_lock lock{mutex()};
  if (void* usual = pool.take(bytes)) return usual;
  const std::optional<Range> run = taken().find_run(whole(), in_blocks(bytes), false);
  if (!run) {
    lock.unlock();  // Throwing calls malloc.
    throw std::bad_alloc{};
  }
  taken().set(*run);
  store_relaxed(taken_bytes, taken_bytes + run->size());
  return pointer_at(run->begin);
}

void deallocate(void* start, std::size_t bytes) noexcept {
  const std::scoped_lock lock{mutex()};
  if (!whole().contains(address_of(start))) return pool.give_back(start, bytes);
  taken().clear(Range::sized(address_of(start), in_blocks(bytes)));
  store_relaxed(taken_bytes, taken_bytes - in_blocks(bytes));
}

bool is_ample() { return load_relaxed(taken_bytes) <= reserve_bytes / 8; }

void require_ample() {
  if (!is_ample()) throw std::bad_alloc{};
}

void release_spares() {
  const std::scoped_lock lock{mutex()};
  pool.unmap_spares();
}

std::mutex& mutex() {
  static constinit std::mutex instance;
  return instance;
}

}  // namespace tenure::reserve
