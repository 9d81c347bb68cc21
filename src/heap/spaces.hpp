#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "heap/size_classes.hpp"

namespace tenure::gc {

/// Memory for an area or for one object.
struct Chunk {
  Range range;
  bool is_zeroed;  ///< But for its first word.
};

/// One thread's attempts to allocate one object.
struct Request {
  Space space;
  std::size_t bytes;
  std::size_t alignment = word_bytes;
  Node node = 0;
  /// Why the last attempt failed: the allowance was spent, or else there was no memory.
  bool hit_allowance = false;
  /// A collector has just made room for it, so it goes ahead whatever the allowance.
  bool is_entitled = false;
};

/// Where threads get memory: from the gaps in open pages, and from new young pages. They may take
/// an allowance that the collector grants, and then must ask it for more.
class Spaces {
 public:
  explicit Spaces(PageHeap& heap);

  /// From `least` to `most` bytes of a young page.
  [[nodiscard]] std::optional<Chunk> take_area(Request& request, std::size_t least,
                                               std::size_t most);
  /// Room for an object that is not large. It may lie in an old page. A request for a cell gets
  /// as many more as lie beside it, within `most` bytes.
  [[nodiscard]] std::optional<Chunk> take_object(Request& request, std::size_t most = 0);
  /// Memory for a large object, which the caller pads, zeroes and installs.
  [[nodiscard]] std::optional<Extent> take_large(Request& request);

  /// Lets threads allocate in a page's gaps, if they are worth it. The whole system pages among
  /// them leave the heap's use until then.
  void open(Page& page);
  /// Stops all allocation in existing pages. Returns the old ones that still had gaps. The world
  /// must be stopped.
  [[nodiscard]] List<Page*> close_all();
  /// How often that has happened.
  [[nodiscard]] std::uint64_t closings() const { return closings_.load(); }
  /// An estimate of the gaps in open pages that no thread has begun to fill, but for what is
  /// vacant.
  [[nodiscard]] std::size_t gap_bytes(Generation generation) const {
    return gap_bytes_[static_cast<std::size_t>(generation)].load(std::memory_order_relaxed);
  }

  // For a collector that has pages of its own kind, and cuts them itself.

  /// Whether the allowance lets a request go ahead.
  [[nodiscard]] bool admit(Request& request) const;
  void note_taken(std::size_t bytes) { taken_.fetch_add(bytes, std::memory_order_relaxed); }
  void set_young_gap_bytes(std::size_t bytes) {
    gap_bytes_[static_cast<std::size_t>(Generation::young)].store(bytes, std::memory_order_relaxed);
  }

  void set_allowance(std::size_t bytes);
  /// Has threads leave this much of the heap for the collector's copies.
  void set_headroom(std::size_t bytes) { headroom_.store(bytes, std::memory_order_relaxed); }
  [[nodiscard]] std::size_t headroom() const { return headroom_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_allowance() const { return taken_bytes() < allowed_up_to_.load(); }
  /// Since the heap was created.
  [[nodiscard]] std::size_t taken_bytes() const { return taken_.load(std::memory_order_relaxed); }
  /// What a request takes from the heap if it needs a new page.
  [[nodiscard]] std::size_t page_bytes(const Request& request) const;

 private:
  /// Allocation of one kind on one node: the gap in use, the rest of its page, and further pages.
  struct Lane {
    bool serves_areas = false;
    Range gap{};
    Range unsearched{};
    bool is_zeroed = false;
    Page* page = nullptr;
    List<Page*> open_pages{};
    List<Page*> vacated_pages{};  // Open too, but using them takes from the heap's free memory.
  };
  struct NodeLanes {
    std::mutex mutex;
    Lane areas{.serves_areas = true};  // Has the young small pages.
    Lane small_objects;                // Has the old ones, as a last resort.
    Lane medium_objects;
    std::array<Lane, size_class_count> cells;
  };

  /// What a gap must have room for.
  struct Fit {
    std::size_t bytes;
    std::size_t alignment = word_bytes;
  };

  [[nodiscard]] bool find_gap(Lane& lane, Fit fit, bool opens_pages);
  [[nodiscard]] bool find_gap_or_page(Lane& lane, Fit fit, const Request& request);
  [[nodiscard]] bool start_new_page(Lane& lane, Space space, const Request& request);
  [[nodiscard]] bool start_open_page(Lane& lane);
  [[nodiscard]] Lane* find_own_gap(NodeLanes& lanes, Fit fit, const Request& request);
  [[nodiscard]] Lane* find_any_cell(NodeLanes& lanes, Fit fit);
  void pad(Lane& lane, std::size_t alignment);
  [[nodiscard]] Chunk carve(Lane& lane, std::size_t most);

  PageHeap& heap_;
  std::vector<NodeLanes> nodes_;
  std::array<std::atomic<std::size_t>, 2> gap_bytes_{};
  std::atomic<std::uint64_t> closings_{0};
  std::atomic<std::size_t> headroom_{0};
  std::atomic<std::size_t> taken_{0};
  std::atomic<std::size_t> allowed_up_to_{0};
};

}  // namespace tenure::gc
