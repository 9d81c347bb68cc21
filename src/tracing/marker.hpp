#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/runtime.hpp"
#include "tracing/ephemeron_table.hpp"
#include "tracing/healer.hpp"
#include "tracing/live_tally.hpp"
#include "tracing/work_pool.hpp"

namespace tenure::gc {

/// Marks what is reachable on the pages that it covers, in a pause or beside the program. Objects
/// on other pages count as live, and are not traced.
class Marker {
 public:
  struct Mode {
    bool is_concurrent = false;
    bool empties_weak_references = true;  ///< Otherwise they are traced as strong ones.
    std::optional<Healer> healer{};       ///< Without one, the marker writes no slot.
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
    /// The slots must last until the marking ends.
    void add_slots(Range slots) { queue_.push_slots(slots); }
    void add_remembered(Address granule) { queue_.push(Task::remembered(granule)); }

   protected:
    PageHeap& heap_;
    WordBitmap marks_;
    WorkQueue queue_;
  };

  explicit Marker(Runtime& runtime);

  /// Has the next marking cover these pages. Threads must stop allocating in them before it begins.
  void cover(std::span<Page* const> pages);
  void begin(const Mode& mode);

  /// Traces from what it has been fed, and says whether it got to the end.
  bool trace(unsigned workers, StopRequest should_stop = never_stop);

  // These follow a complete trace, in this order.

  void empty_dead_ephemerons();
  /// Removes and returns the entries whose objects are unmarked, and marks what those reach.
  [[nodiscard]] Finalizers::Entries revive(Finalizers::Entries& entries, unsigned workers);
  /// Once for each covered page.
  [[nodiscard]] std::size_t take_live_bytes(const Page& page) const { return tally_.take(page); }

  /// Since begin().
  [[nodiscard]] const WorkCounts& work() const { return work_; }

 private:
  template <Sharing sharing, bool heals>
  class Hand;

  template <class Body>
  void with_hand(unsigned workers, unsigned worker, Body body);
  [[nodiscard]] Object target_of(Slot slot) const;

  PageHeap& heap_;
  Workers& workers_;
  WorkPool pool_;
  LiveTally tally_;
  Mode mode_;
  EphemeronTable waiting_;  // While it has entries, one worker traces alone.

  std::mutex mutex_;          // Guards what follows, as workers finish.
  EphemeronList discovered_;  // Their keys were unmarked, and their values are references.
  EphemeronList weak_;        // The same with any other value, so they wait for nothing.
  WorkCounts work_;
};

}  // namespace tenure::gc
