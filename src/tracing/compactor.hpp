#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/list.hpp"
#include "heap/spaces.hpp"
#include "tracing/marker.hpp"

namespace tenure::gc {

/// Collects the whole heap in a pause: marks it, then slides the survivors of sparse pages
/// together. It needs no free page. Survivors become old, and pinned objects stay where they are.
class Compactor {
 public:
  Compactor(PageHeap& heap, Spaces& spaces, Workers& workers, Finalizers& finalizers,
            Marker& marker);

  /// `is_thorough` moves nearly full pages too, and leaves one partly filled page of each kind. The
  /// logs must have been flushed, and all allocation and copying stopped.
  WorkCounts collect(RootScan& roots, std::span<const Object> held, unsigned workers,
                     bool is_thorough);

 private:
  /// The objects that start within one word of the mark bitmap. They move as one, so an object's
  /// new address follows from the live words before it, and one pass can both move and adjust.
  struct Block {
    std::uint64_t live_words;  // And padding. 0 if an earlier block's object covers all of it.
    Address destination;       // 0 if it stays.
  };
  static constexpr std::size_t block_bytes = WordBitmap::word_span;

  /// Pages of one kind and node, in address order. Objects slide towards its start.
  using Chain = std::span<Page* const>;
  class Planner;

  void mark(RootScan& roots, std::span<const Object> held, unsigned workers);
  [[nodiscard]] static List<Chain> cut_into_chains(List<Page*>& pages, unsigned per_kind);
  [[nodiscard]] Object destination_of(Object place) const;
  [[nodiscard]] Object destination_in_earlier_block(Object place) const;
  [[nodiscard]] std::size_t slide(Chain chain) const;
  void adjust_in_place(Page& page) const;
  void adjust_slots_of(Object object) const;
  void adjust_root(Slot slot) const;
  void settle_slid(Page& page) const;

  PageHeap& heap_;
  Spaces& spaces_;
  Workers& workers_;
  Finalizers& finalizers_;
  Marker& marker_;
  SideTable<Block, block_bytes> blocks_;
};

}  // namespace tenure::gc
