#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "runtime/admission/heap_budget.hpp"
#include "runtime/census.hpp"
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
    bool covers_old = true;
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

  /// For one of the program's threads.
  [[nodiscard]] Feed feed_from_this_thread() { return Feed{*this, pool_.shelf_of_this_thread()}; }

  Marker(PageHeap& heap, Workers& workers, Finalizers& finalizers, CensusDesk& censuses,
         std::size_t largest_heap_bytes);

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

  // A *head start* marks old pages between the markings of young ones, which set aside for it the
  // old objects that they reach.
  //
  // Invariant ahead-or-remembered: a slot of an object that the head start has scanned leads to a
  // marked object, or is remembered or in a log. So a marking that takes it up, and reads the roots
  // and the remembered set, finds all the rest.

  /// Threads may go on allocating in these.
  void cover_ahead(std::span<Page* const> pages);
  /// Says whether it has run out of work.
  [[nodiscard]] bool trace_ahead(const Healer& healer, unsigned workers, StopRequest should_stop);
  /// After cover() and begin(), before any thread feeds the marker.
  void take_up_head_start();

  // These follow a complete trace, in this order.

  /// Says whether it got to the end.
  bool empty_dead_ephemerons(StopRequest should_stop = never_stop);
  /// Makes the finalizers of unmarked objects due, and marks what those reach. The caller ends the
  /// review.
  void review_finalizers(Generation oldest, unsigned workers);
  /// The same in steps, between which young collections may come, after
  /// Finalizers::begin_old_review(). Says whether it got to the end.
  [[nodiscard]] bool review_old_finalizers(unsigned workers, StopRequest should_stop);
  /// Once for each covered page.
  [[nodiscard]] std::size_t take_live_bytes(const Page& page) const { return tally_.take(page); }

  /// Since begin().
  [[nodiscard]] const WorkCounts& work() const { return totals_.work; }
  /// After the review: what was marked, less what only stays until the program lets go of it.
  [[nodiscard]] LiveData live() const { return live_; }

 private:
  template <Sharing sharing, bool heals>
  class Hand;

  /// What a marking has done.
  struct Totals {
    WorkCounts work;
    LiveData marked;
    std::size_t empty_ephemerons = 0;
    Census census{};

    Totals& operator+=(const Totals& more) {
      work += more.work;
      marked += more.marked;
      empty_ephemerons += more.empty_ephemerons;
      census += more.census;
      return *this;
    }
  };

  template <class Body>
  void with_hand(unsigned workers, unsigned worker, Body body);
  [[nodiscard]] Object target_of(Slot slot) const;
  // An audit may have emptied an ephemeron since a head start found it.
  [[nodiscard]] bool is_dead_key(Object key) const { return key && heap_.is_unmarked(key); }
  void measure_live_data();
  void start_reviving(const Finalizers::Entries& dead);
  [[nodiscard]] std::size_t revived_bytes() const {
    return totals_.marked.bytes - marked_before_reviving_;
  }
  bool trace_unclaimed_blocks(unsigned workers, StopRequest should_stop);

  PageHeap& heap_;
  Workers& workers_;
  Finalizers& finalizers_;
  CensusDesk& censuses_;
  WorkPool pool_;
  LiveTally tally_;
  Mode mode_;
  bool takes_census_ = false;
  bool is_reviving_ = false;
  std::size_t marked_before_reviving_ = 0;
  PendingEphemerons ephemerons_;
  BlockSlots block_slots_;
  std::size_t due_bytes_ = 0;  // What the queue of finalizers kept alive when the roots were read.
  LiveData live_;

  bool is_tracing_ahead_ = false;
  std::optional<bool> takes_census_ahead_;  // Settled for all of a head start, when it begins.
  Totals head_start_;
  PendingEphemerons ephemerons_ahead_;

  std::mutex mutex_;  // Guards what follows, as workers finish.
  Totals totals_;
};

}  // namespace tenure::gc
