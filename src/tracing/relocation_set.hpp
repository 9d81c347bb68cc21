#pragma once

#include <cstddef>
#include <span>

#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "tracing/forwarding.hpp"

namespace tenure::gc {

/// The pages that one cycle relocates, and their forwarding tables. A later cycle can use it again,
/// which spares page faults, and the interrupts that unmapping sends to every running thread.
class RelocationSet {
 public:
  struct Source {
    Page* page;  ///< Its start bits must be exactly its live objects.
    Age destination;
    std::size_t objects;

    [[nodiscard]] std::size_t ranks() const { return page->range.size() / Forwarding::ranks_span; }
    [[nodiscard]] std::size_t table_bytes(std::size_t entry_bytes) const {
      return ranks() * sizeof(Forwarding::Ranks) + round_up(objects * entry_bytes, word_bytes);
    }
  };

  /// Throws std::bad_alloc.
  explicit RelocationSet(PageHeap& heap)
      : heap_{heap}, by_granule_{heap.tables(), Elsewhere::keeps} {}

  /// No thread may still be reading the earlier tables. Throws std::bad_alloc.
  void assign(std::span<const Source> sources);

  /// Null if the address was on none of its pages.
  [[nodiscard]] const Forwarding* find(Address address) const { return by_granule_[address]; }
  [[nodiscard]] std::span<const Forwarding> forwardings() const { return forwardings_; }

 private:
  void map(Range range, const Forwarding* forwarding);
  [[nodiscard]] Range zeroed_tables(std::size_t bytes);

  const PageHeap& heap_;
  SideTable<const Forwarding*, granule_bytes> by_granule_;
  Mapping tables_;
  std::size_t touched_bytes_ = 0;  // Of `tables_`.
  List<Forwarding> forwardings_;
};

}  // namespace tenure::gc
