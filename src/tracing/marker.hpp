#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "runtime/admission/heap_budget.hpp"
#include "runtime/roots.hpp"
#include "tracing/healer.hpp"
#include "tracing/live_tally.hpp"
#include "tracing/pending_ephemerons.hpp"
#include "tracing/work_pool.hpp"

namespace tenure::gc {

/// Marks what is reachable on the pages that it covers, in a pause or beside the program. Objects
/// on other pages count as live, and are not traced.
class Marker {
 public:
  struct Mode {
    bool is_concurrent = false;
    std::optional<Healer> healer{};  ///< Without one, the marker writes no slot.
  };

  /// Feeds the marker from one thread.
  class Feed {
   public:
    explicit Feed(Marker& marker, unsigned worker = 0)
        : heap_{marker.heap_}, marks_{heap_.marks()}, queue_{marker.pool_, worker} {}

    template <Sharing sharing = Sharing::shared>
    [[gnu::always_inline]] void shade(Object object) {
      if (heap_.state_of(object).is_marking() && marks_.claim<sharing>(object.start())) {
        queue_.push(Task::scan(object));
      }
    }
    void add_remembered(Address granule) { queue_.push(Task::remembered(granule)); }

   protected:
    friend class Marker;

    PageHeap& heap_;
    WordBitmap marks_;
    WorkQueue queue_;
  };

  Marker(PageHeap& heap, Workers& workers, Finalizers& finalizers, std::size_t largest_heap_bytes);

  /// Has the next marking cover these pages. Threads must stop allocating in them before it begins.
  void cover(std::span<Page* const> pages);
  void begin(const Mode& mode);
  void add_roots(std::span<const Object> held, PreciseRoots& precise);
  /// What the scanned blocks held in the pause that began the marking. One in a pause leaves them
  /// for take_block_slots().
  void add_block_slots(BlockSlots slots);
  [[nodiscard]] const BlockSlots& block_slots() const { return block_slots_; }
  [[nodiscard]] BlockSlots take_block_slots() { return std::exchange(block_slots_, {}); }
  /// In a pause: takes the objects of a page that it does not cover as roots, and measures them.
  [[nodiscard]] LiveData add_uncovered(const Page& page);

  /// Traces from what it has been fed, and says whether it got to the end.
  bool trace(unsigned workers, StopRequest should_stop = never_stop);

  // These follow a complete trace, in this order.

  void empty_dead_ephemerons();
  /// Makes the finalizers of unmarked objects due, and marks what those reach. The caller ends the
  /// review.
  void review_finalizers(Generation oldest, unsigned workers);
  /// Once for each covered page.
  [[nodiscard]] std::size_t take_live_bytes(const Page& page) const { return tally_.take(page); }

  /// Since begin().
  [[nodiscard]] const WorkCounts& work() const { return work_; }
  /// After the review: what was marked, less what only stays until the program lets go of it.
  [[nodiscard]] LiveData live() const { return live_; }

 private:
  template <Sharing sharing, bool heals>
  class Hand;

  template <class Body>
  void with_hand(unsigned workers, unsigned worker, Body body);
  [[nodiscard]] Object target_of(Slot slot) const;
  [[nodiscard]] std::size_t revive(const Finalizers::Entries& dead, unsigned workers);
  void trace_unclaimed_blocks(unsigned workers);

  PageHeap& heap_;
  Workers& workers_;
  Finalizers& finalizers_;
  WorkPool pool_;
  LiveTally tally_;
  Mode mode_;
  bool is_reviving_ = false;
  PendingEphemerons ephemerons_;
  BlockSlots block_slots_;
  std::size_t due_bytes_ = 0;  // What the queue of finalizers kept alive when the roots were read.
  LiveData live_;

  std::mutex mutex_;  // Guards what follows, as workers finish.
  WorkCounts work_;
  LiveData marked_;
  std::size_t empty_ephemerons_ = 0;
};

}  // namespace tenure::gc
