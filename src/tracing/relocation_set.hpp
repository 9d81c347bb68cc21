#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/list.hpp"
#include "heap/page_heap.hpp"

namespace tenure::gc {

/// Where the objects of one page went. It outlives the page, until no slot can be stale.
class Forwarding {
 public:
  /// The objects that start in part of the page, and how many start before it. An object's rank
  /// among them indexes its entry, so a lookup never probes.
  struct Ranks {
    std::uint32_t starts;
    std::uint32_t earlier;
  };
  static constexpr std::size_t ranks_span = 32 * min_object_bytes;

  [[nodiscard]] Address& entry_of(Object object) const {
    const Ranks& near = ranks[(object.start() - range.begin) / ranks_span];
    return entries[near.earlier +
                   static_cast<std::size_t>(std::popcount(near.starts & (bit_of(object) - 1)))];
  }
  [[nodiscard]] static std::uint32_t bit_of(Object object) {
    return 1U << (object.start() % ranks_span / min_object_bytes);
  }

  Page* page;  ///< Valid until it has been relocated.
  Range range;
  Node node;
  Age destination;
  bool was_young;
  std::size_t live_bytes;
  std::span<Ranks> ranks;
  std::span<Address> entries;  ///< In address order: each object's new start, once it has one.
};

/// The pages that one cycle relocates, and their forwarding tables.
class RelocationSet {
 public:
  struct Source {
    Page* page;  ///< Its start bits must be exactly its live objects.
    Age destination;
    std::size_t objects;

    [[nodiscard]] std::size_t table_bytes() const {
      return page->range.size() / Forwarding::ranks_span * sizeof(Forwarding::Ranks) +
             objects * sizeof(Address);
    }
  };

  /// Throws std::bad_alloc.
  RelocationSet(const PageHeap& heap, std::span<const Source> sources);

  /// Null if the address was on none of its pages.
  [[nodiscard]] const Forwarding* find(Address address) const { return by_granule_[address]; }
  [[nodiscard]] std::span<const Forwarding> forwardings() const { return forwardings_; }

 private:
  SideTable<const Forwarding*, granule_bytes> by_granule_;
  Mapping tables_;
  List<Forwarding> forwardings_;
};

}  // namespace tenure::gc
