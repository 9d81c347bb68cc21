#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "conservative/cell_table.hpp"

namespace tenure::conservative {

/// Cells of one page that a thread has to itself, and has yet to search for gaps. It starts and
/// ends where words of the page's bits do, so the thread changes those with no lock.
struct Stretch {
  Address page = 0;
  std::uint16_t next = 0;
  std::uint16_t end = 0;
  bool is_zeroed = false;

  [[nodiscard]] bool empty() const { return next == end; }
};

/// A thread-local area for one kind and size: the gaps among up to 64 cells, ready for use.
///
/// Invariant areas-outlive-pauses: for a preempted thread, a pause keeps those cells, and leaves
/// the fields that take() reads alone. So it may be stopped at any instruction of that. The other
/// fields belong to the slow path, in which no thread is preempted.
struct alignas(64) CellArea {
  CellMask free = 0;
  Address first = 0;
  std::size_t cell_bytes = 0;

  Address freed = 0;  ///< Cells that the program has freed, linked through their first words.
  Stretch stretch;
  std::size_t appetite = 0;  ///< The cells of its last stretch, since the last pause.

  /// There must be a free cell.
  [[nodiscard, gnu::always_inline]] void* take() {
    const CellMask before = load_relaxed(free);
    Address cell = first + static_cast<unsigned>(__builtin_ctzll(before)) * cell_bytes;
    // Invariant address-before-claim: once the area no longer keeps the cell, a register does.
    asm volatile("" : "+r"(cell) : : "memory");
    store_relaxed(free, before & (before - 1));
    return pointer_at(cell);
  }

  /// Finds free cells among those that were freed, or else in the stretch, and at most `most` of
  /// them. Says whether there were any.
  [[nodiscard]] bool refill(CellTable& cells, const Kind& kind, std::size_t most);

  /// In a pause, before the marking: gives up all but the free cells.
  void drop_reserves(CellTable& cells);
  /// Gives up those too.
  void drop_free_cells(CellTable& cells);
  /// Or else has a marking keep them.
  void keep(CellTable& cells) const;
  /// Whether they are all still zero.
  [[nodiscard]] bool is_untouched() const;
};

/// In a pause: releases a list of cells that the program has freed.
void release_freed(CellTable& cells, Address first);

/// One thread's areas. It makes them while it runs inside the library.
class CellAreas {
 public:
  /// For `kind::atomic` or `kind::normal`.
  [[nodiscard]] CellArea& common(KindId kind, unsigned size_class) {
    return common_[kind][size_class];
  }

  /// Throws std::bad_alloc.
  [[nodiscard]] CellArea& of(KindId kind, unsigned size_class) {
    if (kind < common_.size()) return common(kind, size_class);
    if (!rare_[kind]) rare_[kind] = std::make_unique<ByClass>();
    return (*rare_[kind])[size_class];
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (KindId kind = 0; kind < rare_.size(); ++kind) {
      ByClass* areas = kind < common_.size() ? &common_[kind] : rare_[kind].get();
      if (areas == nullptr) continue;
      for (CellArea& area : *areas) {
        if (area.cell_bytes != 0) visit(kind, area);
      }
    }
  }

 private:
  using ByClass = std::array<CellArea, size_class_count>;

  std::array<ByClass, 2> common_;
  std::array<std::unique_ptr<ByClass>, kind::limit> rare_;
};

}  // namespace tenure::conservative
