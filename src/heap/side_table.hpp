// Tables with entries for the heap's addresses. Their memory follows the heap's, up and down.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "base/bitmap.hpp"
#include "base/list.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {

/// What a table needs at the addresses where the heap has no page.
enum class Elsewhere {
  nothing,
  reads_zero,  ///< Any address may be looked up.
  keeps,       ///< Any address may be looked up, and entries outlive their pages.
};

class TableStorage;

/// All the side tables of one heap. Any thread may add and remove one. They are writable only for
/// the front of each part of the heap, which is all that has been in use.
class SideTables {
 public:
  /// `heap` is aligned to huge pages.
  SideTables(Range heap, std::size_t parts) : heap_{heap}, fronts_(parts) {}

  [[nodiscard]] Range heap() const { return heap_; }

  /// Makes the tables writable for a longer front of one part, unless the system refuses.
  [[nodiscard]] bool extend(std::size_t part, Range front);
  /// Takes the tables out of core dumps, beyond a shorter one.
  void retract(std::size_t part, Range front);
  /// Gives back the memory behind a range that holds no pages.
  void release(Range unused);

 private:
  friend class TableStorage;

  Range heap_;
  std::mutex mutex_;
  std::vector<Range> fronts_;
  List<TableStorage*> tables_;
};

/// The memory of one table, which starts zeroed.
class TableStorage {
 public:
  /// Throws std::bad_alloc.
  TableStorage(SideTables& tables, std::size_t bytes_per_huge_page, Elsewhere elsewhere);
  TableStorage(const TableStorage&) = delete;
  TableStorage& operator=(const TableStorage&) = delete;
  ~TableStorage();

  [[nodiscard]] Range storage() const { return memory_.range(); }

 private:
  friend class SideTables;

  /// Where the entries for part of the heap are.
  [[nodiscard]] Range entries_for(Range part) const;
  /// The system pages that a longer front needs and a shorter one does not.
  [[nodiscard]] Range pages_between(Range shorter, Range longer) const;
  [[nodiscard]] bool extend(Range shorter, Range longer) const;

  SideTables& tables_;
  std::size_t bytes_per_huge_page_;
  Elsewhere elsewhere_;
  Mapping memory_;
};

/// One `T` for every `unit` bytes of the heap.
template <class T, std::size_t unit>
class SideTable : public TableStorage {
 public:
  SideTable(SideTables& tables, Elsewhere elsewhere)
      : TableStorage{tables, huge_page_bytes / unit * sizeof(T), elsewhere},
        biased_{storage().begin - tables.heap().begin / unit * sizeof(T)} {}

  [[nodiscard]] T& operator[](Address at) const {
    return *pointer_at<T>(biased_ + at / unit * sizeof(T));
  }
  /// Where the entry for address 0 would be.
  [[nodiscard]] Address biased() const { return biased_; }

 private:
  Address biased_;
};

/// One bit for every `unit` bytes of the heap.
template <std::size_t unit>
class SideBitmap : TableStorage, public Bitmap<unit> {
 public:
  SideBitmap(SideTables& tables, Elsewhere elsewhere)
      : TableStorage{tables, Bitmap<unit>::storage_bytes(huge_page_bytes), elsewhere},
        Bitmap<unit>{storage().begin, tables.heap().begin} {
    static_assert(huge_page_bytes % Bitmap<unit>::word_span == 0);
  }
};

using HeapBitmap = SideBitmap<word_bytes>;

}  // namespace tenure::gc
