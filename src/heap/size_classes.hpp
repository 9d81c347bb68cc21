// The sizes of cells and of pages. Each loses at most an eighth to rounding.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "heap/object.hpp"
#include "heap/page.hpp"

namespace tenure::gc {

/// Cells come in every multiple of 8 bytes up to 128, then in eight steps per doubling.
[[nodiscard]] constexpr unsigned size_class_of(std::size_t bytes) {
  const std::size_t words = (bytes - 1) / word_bytes;
  const auto doublings = static_cast<unsigned>(std::bit_width(words >> 4));
  return doublings * 8 + static_cast<unsigned>(words >> doublings);
}

[[nodiscard]] constexpr std::size_t cell_bytes(unsigned size_class) {
  const unsigned doublings = std::max(size_class / 8, 1U) - 1;
  return (std::size_t{size_class - doublings * 8 + 1} << doublings) * word_bytes;
}

constexpr unsigned size_class_count = size_class_of(max_medium_bytes) + 1;

static_assert(cell_bytes(size_class_of(16)) == 16 && cell_bytes(size_class_of(128)) == 128);
static_assert(cell_bytes(size_class_of(136)) == 144 && cell_bytes(size_class_of(264)) == 288);
static_assert(cell_bytes(size_class_count - 1) == max_medium_bytes);

[[nodiscard]] constexpr Space space_for(std::size_t bytes, bool immovable) {
  if (bytes > max_medium_bytes) return Space::large;
  if (immovable) return Space::cells;
  return bytes > max_small_bytes ? Space::medium : Space::small;
}

/// The size of a new page for objects of `bytes`. Medium pages and pages of cells hold a whole
/// number of them, and are a modest share of the heap.
[[nodiscard]] constexpr std::size_t page_bytes_for(Space space, std::size_t bytes,
                                                   std::size_t heap_bytes) {
  if (space == Space::small) return small_page_bytes;
  const std::size_t roomy = std::clamp(heap_bytes / 16, small_page_bytes, 2 * MiB);
  const std::size_t wanted =
      space == Space::cells ? std::clamp(8 * bytes, granule_bytes, roomy) : roomy;
  const std::size_t count = space == Space::large ? 1 : std::max<std::size_t>(wanted / bytes, 1);
  return round_up(count * bytes, granule_bytes);
}

}  // namespace tenure::gc
