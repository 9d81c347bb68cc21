#include "conservative/cell_table.hpp"

#include <algorithm>

#include "base/count_ones.hpp"
#include "heap/slot.hpp"

namespace tenure::conservative {

void CellTable::add(Range page, KindId kind, std::size_t cell_bytes) {
  allocated_[page.begin] = marked_[page.begin] = {};
  const Reciprocal reciprocal{cell_bytes};
  std::uint32_t earlier = 0;
  for (Address at = page.begin; at < page.end; at += granule_bytes) {
    granules_[at] = {cell_bytes, reciprocal, earlier++, kind};
  }
}

void CellTable::remove(Range page) {
  for (Address at = page.begin; at < page.end; at += granule_bytes) granules_[at] = {};
}

std::size_t CellTable::count_allocated(Address page, std::size_t first, std::size_t end) const {
  std::size_t count = 0;
  for (std::size_t index = first; index < end; index += cells_in_mask) {
    count += count_ones(allocated_[page][index / cells_in_mask]);
  }
  return count;
}

void CellTable::begin_marking(Address page) {
  std::ranges::transform(allocated_[page], marked_[page].begin(), std::bit_not{});
}

void CellTable::for_each_range(Address page, std::size_t word, CellMask cells,
                               FunctionRef<void(Range)> visit) const {
  const std::size_t bytes = granules_[page].cell_bytes;
  for_each_run(cells, [&](std::size_t first, std::size_t count) {
    visit(Range::sized(page + (word * cells_in_mask + first) * bytes, count * bytes));
  });
}

void CellTable::keep_all(Address page, FunctionRef<void(Range)> visit) {
  marked_[page].fill(~CellMask{0});
  const PageBits& allocated = allocated_[page];
  for (std::size_t word = 0; word < allocated.size(); ++word) {
    for_each_range(page, word, allocated[word], visit);
  }
}

List<Range> CellTable::gaps_in(Range page) const {
  List<Range> gaps{page};
  const PageBits& allocated = allocated_[page.begin];
  for (std::size_t word = 0; word < allocated.size(); ++word) {
    for_each_range(page.begin, word, allocated[word], [&](Range objects) {
      gaps.back().end = objects.begin;
      gaps.push_back({objects.end, page.end});
    });
  }
  return gaps;
}

std::size_t CellTable::sweep(Address page, bool poisons) {
  PageBits& allocated = allocated_[page];
  PageBits& marked = marked_[page];
  const auto poison = [](Range dead) {
    std::fill_n(pointer_at<std::uintptr_t>(dead.begin), dead.size() / word_bytes, poison_word);
  };
  std::size_t survivors = 0;
  for (std::size_t word = 0; word < allocated.size(); ++word) {
    if (poisons) for_each_range(page, word, allocated[word] & ~marked[word], poison);
    const CellMask kept = allocated[word] & marked[word];
    allocated[word] = marked[word] = kept;
    if (kept != 0) survivors += count_ones(kept);
  }
  return survivors;
}

}  // namespace tenure::conservative
