#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "conservative/cell_sizes.hpp"
#include "conservative/layouts.hpp"
#include "heap/page_heap.hpp"

namespace tenure::conservative {

/// The place of one object, which may be free. A null one is for an address outside any page.
struct Cell {
  Address start = 0;
  std::size_t bytes = 0;
  KindId kind = 0;
  Address page = 0;
  std::size_t index = 0;

  explicit operator bool() const { return bytes != 0; }
  [[nodiscard]] Range range() const { return Range::sized(start, bytes); }
};

/// One bit for each of up to 64 cells that follow each other.
using CellMask = std::uint64_t;
constexpr std::size_t cells_in_mask = 64;

/// Visits the runs of set bits, as the first index and the length of each.
template <class Visit>
void for_each_run(CellMask mask, Visit visit) {
  while (mask != 0) {
    const int first = std::countr_zero(mask);
    visit(static_cast<std::size_t>(first),
          static_cast<std::size_t>(std::countr_one(mask >> first)));
    mask &= mask + (mask & -mask);
  }
}

/// Objects have no header. So this says, for any address, which cell it is in, and whether that is
/// allocated and marked.
///
/// Invariant free-is-marked: a marking starts with the marks of all free cells set. So one bit
/// tells it to pass over both those and the objects that it has seen, and a stale word never
/// brings a dead object back.
class CellTable {
 public:
  explicit CellTable(PageHeap& heap) : heap_{heap.range()}, tables_{heap.tables()} {}

  [[nodiscard]] Range heap() const { return heap_; }

  /// Divides a page into free cells.
  void add(Range page, KindId kind, std::size_t cell_bytes);
  void remove(Range page);

  /// For an address in the heap's range.
  [[nodiscard, gnu::always_inline]] Cell cell_in_heap(Address address) const {
    const Granule& granule = granules_[address];
    const Address page = round_down(address, granule_bytes) - granule.earlier * granule_bytes;
    const std::size_t index = granule.reciprocal.index_at(address - page);
    return {page + index * granule.cell_bytes, granule.cell_bytes, granule.kind, page, index};
  }
  /// The allocated cell that holds any address, or null.
  [[nodiscard]] Cell object_at(Address address) const {
    const Cell cell = heap_.contains(address) ? cell_in_heap(address) : Cell{};
    return cell && (load_relaxed(word_of(allocated_, cell)) & bit_of(cell)) != 0 ? cell : Cell{};
  }

  // For the thread that has these cells' word of bits to itself.

  /// Allocates those that are free among `count` cells, all within one word, and returns them.
  [[nodiscard]] CellMask claim(Address page, std::size_t first, std::size_t count) {
    CellMask& word = allocated_[page][first / cells_in_mask];
    const CellMask wanted = ~CellMask{0} >> (cells_in_mask - count) << first % cells_in_mask;
    const CellMask before = word;
    store_relaxed(word, before | wanted);
    return (wanted & ~before) >> first % cells_in_mask;
  }
  /// `first` begins a word, and `end` begins one or is the page's end.
  [[nodiscard]] std::size_t count_allocated(Address page, std::size_t first, std::size_t end) const;

  // For a pause.

  void release(const Cell& cell) { word_of(allocated_, cell) &= ~bit_of(cell); }
  void begin_marking(Address page);
  /// Says whether the cell was an unmarked object.
  template <Sharing sharing>
  [[gnu::always_inline]] bool mark(const Cell& cell) {
    CellMask& word = word_of(marked_, cell);
    const CellMask before = load_relaxed(word);
    if ((before & bit_of(cell)) != 0) return false;
    if constexpr (sharing == Sharing::shared) {
      return (__atomic_fetch_or(&word, bit_of(cell), __ATOMIC_RELAXED) & bit_of(cell)) == 0;
    }
    store_relaxed(word, before | bit_of(cell));
    return true;
  }
  /// `cells` counts from `first`, and stays within its word.
  void mark_all(const Cell& first, CellMask cells) {
    word_of(marked_, first) |= cells << first.index % cells_in_mask;
  }
  void unmark(const Cell& cell) { word_of(marked_, cell) &= ~bit_of(cell); }
  /// Between collections, the marks show the survivors of the last.
  [[nodiscard]] bool is_marked(const Cell& cell) const {
    return (load_relaxed(word_of(marked_, cell)) & bit_of(cell)) != 0;
  }
  /// Whether an address is in the heap's range, and in no object that the marking has reached.
  [[nodiscard]] bool is_dead(Address address) const {
    if (!heap_.contains(address)) return false;
    const Cell cell = object_at(address);
    return !cell || !is_marked(cell);
  }
  /// Marks all the objects of a page, and visits their runs.
  void keep_all(Address page, FunctionRef<void(Range)> visit);
  /// The memory between the objects of a page.
  [[nodiscard]] List<Range> gaps_in(Range page) const;
  /// Frees the unmarked objects of a page, and returns how many are left.
  std::size_t sweep(Address page, bool poisons);

 private:
  struct Granule {
    std::size_t cell_bytes;  // 0 outside any page.
    Reciprocal reciprocal;
    std::uint32_t earlier : 27;  // Granules of its page.
    KindId kind : 5;
  };
  static_assert(sizeof(Granule) == 16 && kind::limit == 1 << 5);
  using PageBits = std::array<CellMask, most_cells_in_page / cells_in_mask>;
  using BitTable = SideTable<PageBits, granule_bytes>;  // At each page's first granule.

  [[nodiscard]] static CellMask& word_of(const BitTable& table, const Cell& cell) {
    return table[cell.page][cell.index / cells_in_mask];
  }
  [[nodiscard]] static CellMask bit_of(const Cell& cell) {
    return CellMask{1} << cell.index % cells_in_mask;
  }
  void for_each_range(Address page, std::size_t word, CellMask cells,
                      FunctionRef<void(Range)> visit) const;

  Range heap_;
  SideTables& tables_;
  SideTable<Granule, granule_bytes> granules_{tables_, Elsewhere::reads_zero};
  BitTable allocated_{tables_, Elsewhere::nothing};
  BitTable marked_{tables_, Elsewhere::nothing};
};

}  // namespace tenure::conservative
