#pragma once

#include <cstddef>
#include <vector>

#include "heap/page_heap.hpp"

namespace tenure::gc {

/// The unused end of a page that is being filled with copies.
struct CopyTarget {
  Page* page = nullptr;
  Range room;

  [[nodiscard]] bool fits(std::size_t bytes, std::size_t alignment) const {
    return room.size() >= bytes + most_padding(alignment);
  }
  /// Where the next copy would start.
  [[nodiscard]] Address next(std::size_t alignment) const {
    return room.begin + (alignment == word_bytes ? 0 : padding_at(room.begin, alignment));
  }

  /// Brings the page's descriptor up to date.
  void settle() {
    if (page != nullptr) page->live_bytes = room.begin - page->range.begin;
  }
};

/// The pages that one thread copies objects into: one for each node, age and kind of page.
class CopyTargets {
 public:
  explicit CopyTargets(PageHeap& heap)
      : heap_{heap}, targets_(std::size_t{heap.topology().node_count()} * 2 * (old_age + 1)) {}

  /// A target with room for an object and its padding, or null if the heap has none.
  [[nodiscard, gnu::always_inline]] CopyTarget* find(std::size_t bytes, std::size_t alignment,
                                                     Node node, Age age) {
    const bool is_medium = bytes > max_small_bytes;
    CopyTarget& target = targets_[(node * 2 + (is_medium ? 1 : 0)) * (old_age + 1U) + age];
    return target.fits(bytes, alignment) || refill(target, bytes, alignment, node, age) ? &target
                                                                                        : nullptr;
  }

  /// Ends a collection. Small old pages are kept for the next one to fill.
  void settle();
  /// Lets go of those too, before the old generation is traced.
  void drop_all();

 private:
  [[nodiscard]] bool refill(CopyTarget& target, std::size_t bytes, std::size_t alignment, Node node,
                            Age age);
  void drop(CopyTarget& target);

  PageHeap& heap_;
  std::vector<CopyTarget> targets_;
};

}  // namespace tenure::gc
