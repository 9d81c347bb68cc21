#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <span>

#include "base/list.hpp"
#include "config/plan.hpp"
#include "runtime/roots.hpp"
#include "telemetry/events.hpp"
#include "tracing/candidate_sets.hpp"
#include "tracing/copy_targets.hpp"
#include "tracing/live_tally.hpp"
#include "tracing/pending_ephemerons.hpp"
#include "tracing/work_pool.hpp"

namespace tenure::gc {

/// A page that a pause collects, and how.
struct Condemned {
  Page* page;  ///< No longer valid afterwards.
  PageState::Role role;
  Age destination;                    ///< The age of its survivors.
  std::size_t live_bytes = 0;         ///< Found by the pause.
  bool has_gaps = false;              ///< Afterwards, that threads could allocate in.
  std::size_t left_behind_bytes = 0;  ///< Of the live ones, on a page that was to be emptied.
  Page before = *page;
};

/// Collects some pages in a pause, every young one among them. The survivors of each are copied out
/// or marked where they are, all in one trace. An object that is pinned, or for which there is no
/// room, stays behind on its page. An ephemeron on one of these pages is emptied if its key is
/// found dead. To any other, a key on these pages is a strong reference.
class Evacuator {
 public:
  struct Job {
    std::span<Condemned> pages;
    unsigned workers = 1;
    CandidateSets* candidates = nullptr;
  };
  struct Outcome {
    WorkCounts work;
    RootCost roots;
    std::size_t unmoved_bytes = 0;  ///< Of the survivors that were not copied.
    List<Page*> pages_with_gaps;    ///< Fit for threads to allocate in.
  };

  Evacuator(const Plan& plan, PageHeap& heap, Workers& workers, Finalizers& finalizers);

  /// The logs must have been flushed, and all allocation stopped.
  [[nodiscard]] Outcome evacuate(RootScan& roots, std::span<const Object> held, const Job& job);

  /// Stops filling the old pages that earlier pauses began.
  void drop_targets();

 private:
  template <Sharing sharing>
  class Hand;

  void condemn(const Condemned& condemned);
  void add_roots(RootScan& roots, std::span<const Object> held);
  void keep_crowded_pages_in_place();
  void trace();
  void finish_block_slots();
  void review_finalizers(Generation oldest);
  [[nodiscard]] std::size_t revive(const Finalizers::Entries& dead);
  [[nodiscard]] bool was_reached(Object object) const;
  void settle_pages();
  [[nodiscard]] bool settle(Condemned& condemned);
  void keep_what_stayed(Page& page);

  PageHeap& heap_;
  Workers& workers_;
  Finalizers& finalizers_;
  std::size_t fail_every_;  // As `--fail-copy-every` asks.
  WorkPool pool_;
  LiveTally tally_;
  std::deque<CopyTargets> targets_;  // One for each worker.
  Job job_;
  PendingEphemerons ephemerons_;
  BlockSlots block_slots_;
  bool is_reviving_ = false;

  std::mutex mutex_;  // Guards the outcome, as workers finish.
  Outcome outcome_;
};

}  // namespace tenure::gc
