#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "conservative/cell_area.hpp"
#include "heap/spaces.hpp"

namespace tenure::conservative {

/// Where threads get their stretches: from pages that have gaps, and from new ones. A thread uses
/// it while it runs inside the library, so a pause finds its locks free.
class CellSpace {
 public:
  /// Throws std::bad_alloc.
  CellSpace(PageHeap& heap, Spaces& spaces, CellTable& cells);

  /// Before any object of a kind is made. Throws std::bad_alloc.
  void add_kind(KindId kind);

  /// Gives an area the cells of its kind and size that the program has freed, if there are any.
  void take_freed(CellArea& area, KindId kind, unsigned size_class);
  /// Gives it a stretch of an open page, and returns the bytes in its gaps, or 0 if there is none.
  [[nodiscard]] std::size_t take_stretch(CellArea& area, KindId kind, Node node);
  /// The same with a new page, which it opens for others too.
  [[nodiscard]] std::size_t take_from_new(CellArea& area, KindId kind, const Extent& extent);
  /// Makes a page that is all one object.
  void add_large(const Extent& extent, KindId kind);

  /// The gaps in open pages that no thread has taken.
  [[nodiscard]] std::size_t gap_bytes() const { return gap_bytes_.load(std::memory_order_relaxed); }

  /// Has an object's memory serve again, with no collection.
  void free(const Cell& object);

  // For a pause.

  /// Stops all allocation in existing pages, and releases the cells that were freed.
  void close_all();
  /// Lets threads allocate in the gaps of a page. If they have long had no use for those, the whole
  /// system pages among them count as free memory until they do.
  void open(Page& page);
  void free_pages(std::span<Page* const> pages);
  /// Once the pages are open: what counts as room. A gap serves only its own kind and size, so as
  /// many are left out as went unused until the pages were closed.
  std::size_t offer_gaps();

 private:
  /// The pages of one kind and size on one node.
  struct Lane {
    // Not guarded: threads add one cell at a time and take all at once, so none can see a list that
    // only seems unchanged. Release and acquire hand over the links.
    std::atomic<Address> freed{0};
    std::mutex mutex;
    Stretch rest;  // Of the page that is being handed out.
    List<Page*> open_pages;
    List<Page*> vacated_pages;  // Open too, but using them takes from the heap's free memory.
  };
  using Lanes = std::array<Lane, size_class_count>;

  [[nodiscard]] Lane& lane_of(Node node, KindId kind, unsigned size_class) {
    return lanes_[kind][node][size_class];
  }
  [[nodiscard]] bool start_open_page(Lane& lane, std::size_t cell_bytes);
  [[nodiscard]] std::size_t cut(Stretch& from, CellArea& area);

  PageHeap& heap_;
  Spaces& spaces_;
  CellTable& cells_;
  std::array<std::vector<Lanes>, kind::limit> lanes_;  // By kind and node.
  std::atomic<std::size_t> gap_bytes_{0};
  std::size_t stranded_bytes_ = 0;
};

}  // namespace tenure::conservative
