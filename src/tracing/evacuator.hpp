#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <span>

#include "base/list.hpp"
#include "runtime/runtime.hpp"
#include "tracing/candidate_sets.hpp"
#include "tracing/copy_targets.hpp"
#include "tracing/live_tally.hpp"
#include "tracing/marker.hpp"
#include "tracing/work_pool.hpp"

namespace tenure::gc {

/// A page that a pause collects, and how.
struct Condemned {
  Page* page;  ///< No longer valid afterwards.
  PageState::Role role;
  Age destination;             ///< The age of its survivors.
  std::size_t live_bytes = 0;  ///< Found by the pause.
  Page before = *page;
};

/// Collects some pages in a pause, every young one among them. The survivors of each are copied out
/// or marked where they are, all in one trace. An object that is pinned, or for which there is no
/// room, stays behind on its page.
class Evacuator {
 public:
  struct Job {
    std::span<Condemned> pages;
    unsigned workers = 1;
    /// Invariant snapshot: a pause that starts a marking shades every old object that it sees.
    Marker* marker = nullptr;
    CandidateSets* candidates = nullptr;
  };
  struct Outcome {
    WorkCounts work;
    std::size_t failed_copies = 0;
    List<Page*> pages_with_gaps;  ///< Fit for threads to allocate in.
  };

  explicit Evacuator(Runtime& runtime);

  /// The logs must have been flushed, and all allocation stopped.
  [[nodiscard]] Outcome evacuate(const WorldStopped& stopped, const Job& job);

  /// Stops filling the old pages that earlier pauses began.
  void drop_targets();

 private:
  template <Sharing sharing>
  class Hand;

  void condemn(const Condemned& condemned);
  void add_roots(RootScan& roots, std::span<const Object> held);
  void trace();
  [[nodiscard]] Finalizers::Entries revive(Finalizers::Entries& entries);
  [[nodiscard]] bool was_reached(Object object) const;
  void settle(Condemned& condemned);
  void keep_what_stayed(Page& page);

  Runtime& runtime_;
  PageHeap& heap_;
  WorkPool pool_;
  LiveTally tally_;
  std::deque<CopyTargets> targets_;  // One for each worker.
  Job job_;

  std::mutex mutex_;  // Guards the outcome, as workers finish.
  Outcome outcome_;
};

}  // namespace tenure::gc
