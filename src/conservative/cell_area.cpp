#include "conservative/cell_area.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/report.hpp"
#include "platform/zeroing.hpp"

namespace tenure::conservative {
namespace {

// So that new objects are still in the cache when they are used.
constexpr std::size_t most_zeroed_at_once = 8 * KiB;
constexpr std::size_t most_fetched = 2 * KiB;

// Most gaps on a used page are too small to be worth a call.
void zero(Address start, std::size_t bytes) {
  if (bytes > 4 * cell_alignment) {
    std::memset(pointer_at(start), 0, bytes);
    return;
  }
  for (const Address end = start + bytes; start < end; start += cell_alignment) {
    asm("" : "+r"(start));  // Keeps the compiler from turning the loop into a call.
    std::memset(pointer_at(start), 0, cell_alignment);
  }
}

// The cells that come next are then in the cache by the time that they are zeroed.
void fetch(Range cells) {
  for (Address at = cells.begin; at < cells.end; at += cache_line_bytes) {
    __builtin_prefetch(pointer_at(at), 1);
    asm volatile("");  // GCC drops a function that only prefetches.
  }
}

Address& link_in(Address cell) { return *pointer_at<Address>(cell); }

}  // namespace

bool CellArea::refill(CellTable& cells, const Kind& kind, std::size_t most) {
  if (freed != 0) {
    first = std::exchange(freed, link_in(freed));
    free = 1;
    if (kind.is_zeroed) zero(first, cell_bytes);
    return true;
  }
  if (cell_bytes * most > most_zeroed_at_once) {
    most = std::max<std::size_t>(std::bit_floor(most_zeroed_at_once / cell_bytes), 1);
  }
  while (!stretch.empty()) {
    const std::size_t index = stretch.next;
    const std::size_t count =
        std::min({most, stretch.end - index, cells_in_mask - index % cells_in_mask});
    stretch.next = static_cast<std::uint16_t>(index + count);
    first = stretch.page + index * cell_bytes;
    free = cells.claim(stretch.page, index, count);
    if (free == 0) continue;
    if (kind.is_zeroed && !stretch.is_zeroed) {
      for_each_run(free, [&](std::size_t from, std::size_t length) {
        zero(first + from * cell_bytes, length * cell_bytes);
      });
    }
    fetch(Range::sized(first + count * cell_bytes, std::min(count * cell_bytes, most_fetched)));
    return true;
  }
  return false;
}

void CellArea::drop_reserves(CellTable& cells) {
  release_freed(cells, std::exchange(freed, 0));
  stretch = {};
  appetite /= 4;
}

void CellArea::drop_free_cells(CellTable& cells) {
  while (free != 0) cells.release(cells.cell_in_heap(address_of(take())));
}

void CellArea::keep(CellTable& cells) const {
  if (const CellMask kept = load_relaxed(free)) cells.mark_all(cells.cell_in_heap(first), kept);
}

bool CellArea::is_untouched() const {
  bool is_zero = true;
  for_each_run(load_relaxed(free), [&](std::size_t from, std::size_t length) {
    const std::span bytes{pointer_at<char>(first + from * cell_bytes), length * cell_bytes};
    is_zero = is_zero && std::ranges::count(bytes, 0) == std::ssize(bytes);
  });
  return is_zero;
}

void release_freed(CellTable& cells, Address first) {
  for (Address at = first; at != 0; at = link_in(at)) {
    const Cell cell = cells.object_at(at);
    TENURE_CHECK(cell.start == at, "an object was freed twice, or written to after it was freed");
    cells.release(cell);
  }
}

}  // namespace tenure::conservative
