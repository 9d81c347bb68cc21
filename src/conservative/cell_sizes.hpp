// The sizes of `conservative`'s cells and pages. The classes are those of all cells, from 16 bytes
// in steps of 16.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "heap/size_classes.hpp"

namespace tenure::conservative {

using namespace gc;

constexpr std::size_t cell_alignment = 16;
constexpr std::size_t most_cells_in_page = granule_bytes / cell_alignment;
/// Anything larger has a page to itself.
constexpr std::size_t largest_cell_bytes = max_medium_bytes;

[[nodiscard]] constexpr unsigned class_for(std::size_t bytes) {
  return size_class_of(round_up(std::max<std::size_t>(bytes, 1), cell_alignment));
}

/// The fewest granules of which cells leave at most an eighth unused.
[[nodiscard]] constexpr std::size_t page_bytes_for_cells(std::size_t cell_bytes) {
  std::size_t bytes = round_up(cell_bytes, granule_bytes);
  while (bytes % cell_bytes > bytes / 8) bytes += granule_bytes;
  return bytes;
}

/// Finds a cell's index with a multiplication. That of a large page gives 0 for any offset.
class Reciprocal {
 public:
  constexpr Reciprocal() = default;
  explicit constexpr Reciprocal(std::size_t cell_bytes)
      : factor_{static_cast<std::uint32_t>(
            cell_bytes > largest_cell_bytes
                ? 0
                : divide_up(std::size_t{1} << shift, cell_bytes / cell_alignment))} {}

  [[nodiscard]] constexpr std::size_t index_at(std::size_t offset) const {
    return offset / cell_alignment * factor_ >> shift;
  }

 private:
  static constexpr unsigned shift = 31;

  std::uint32_t factor_ = 0;
};

/// Up to this size, the class comes from a table.
constexpr std::size_t largest_tabled_bytes = 2 * KiB;

[[nodiscard]] inline unsigned tabled_class_for(std::size_t bytes) {
  static constexpr auto classes = [] {
    std::array<std::uint8_t, largest_tabled_bytes / cell_alignment + 1> table{};
    for (std::size_t units = 0; units < table.size(); ++units) {
      table[units] = static_cast<std::uint8_t>(class_for(units * cell_alignment));
    }
    return table;
  }();
  return classes[divide_up(bytes, cell_alignment)];
}

}  // namespace tenure::conservative
