#include "base/list.hpp"

#include <array>
#include <mutex>
#include <new>

#include "base/bitmap.hpp"

namespace tenure::reserve {
namespace {

using namespace gc;
using Blocks = Bitmap<64>;

// It costs only addresses until it is used.
constexpr std::size_t reserve_bytes = 16 * MiB;
alignas(Blocks::word_span) constinit std::array<std::byte, reserve_bytes> memory{};
constinit std::array<std::uint64_t, reserve_bytes / Blocks::word_span> taken_bits{};
constinit std::size_t taken_bytes = 0;
constinit std::mutex mutex;

Range whole() { return Range::sized(address_of(memory.data()), reserve_bytes); }
Blocks taken() { return {address_of(taken_bits.data()), whole().begin}; }
std::size_t in_blocks(std::size_t bytes) { return round_up(bytes, Blocks::word_span / 64); }

}  // namespace

void* allocate(std::size_t bytes) {
  if (void* usual = ::operator new(bytes, std::nothrow)) return usual;
  const std::scoped_lock lock{mutex};
  const std::optional<Range> run = taken().find_run(whole(), in_blocks(bytes), false);
  if (!run) throw std::bad_alloc{};
  taken().set(*run);
  store_relaxed(taken_bytes, taken_bytes + run->size());
  return pointer_at(run->begin);
}

void deallocate(void* start, std::size_t bytes) noexcept {
  if (!whole().contains(address_of(start))) return ::operator delete(start);
  const std::scoped_lock lock{mutex};
  taken().clear(Range::sized(address_of(start), in_blocks(bytes)));
  store_relaxed(taken_bytes, taken_bytes - in_blocks(bytes));
}

void require_ample() {
  if (load_relaxed(taken_bytes) > reserve_bytes / 8) throw std::bad_alloc{};
}

}  // namespace tenure::reserve
