#pragma once

#include <cstddef>
#include <span>

#include "base/list.hpp"
#include "collectors/policy/tenuring.hpp"
#include "runtime/collector_parts.hpp"
#include "tracing/audit.hpp"
#include "tracing/compactor.hpp"
#include "tracing/evacuator.hpp"
#include "tracing/verifier.hpp"

namespace tenure::gc {

/// The young and full collections of the three collectors that move objects only in pauses. The
/// caller makes collections take turns.
class Pauses {
 public:
  /// What a young pause does besides collecting the young generation.
  struct YoungJob {
    std::span<Page* const> old_pages{};
    CandidateSets* candidates = nullptr;
    bool starts_marking = false;    ///< Of every page that is old afterwards.
    bool closes_old_pages = false;  ///< No thread may allocate in their gaps afterwards.
  };
  /// What the pause that starts a marking leaves for it.
  struct Snapshot {
    List<Page*> covered;
    std::size_t young_bytes = 0;  ///< Of the pages that stay young.
    LiveData young_survivors;
    bool is_exact = false;  ///< All that could be promoted was.
  };
  struct YoungOutcome {
    WorkCounts work;
    std::size_t pages = 0;
    Duration cost{};
    RootCost roots;                 ///< A part of that.
    double share_left_young = 0.0;  ///< Of the survivors.
    Snapshot snapshot;
  };

  /// `collector` is the one that runs these.
  Pauses(const CollectorParts& parts, Collector& collector);

  // Before a pause, which cannot start the workers that it needs.
  void prepare_young(bool is_mixed) { workers_.start(young_workers(is_mixed)); }
  void prepare_full() { workers_.start(full_workers()); }

  YoungOutcome collect_young(const WorldStopped& stopped, Cycle& cycle, const YoungJob& job);
  void collect_full(const WorldStopped& stopped, Cycle& cycle, bool is_thorough);

  /// In the pause that has just collected.
  [[nodiscard]] HeapBudget::CopyForecast copy_forecast() const;
  /// Whether another young pause at once would free much more than the last, which guessed wrongly
  /// that its survivors lay close together.
  [[nodiscard]] bool left_much_garbage() const { return stranded_bytes_ > allowance_.room(); }
  /// In a pause that is about to collect: what the young survivors will leave free.
  [[nodiscard]] std::size_t room_for_old_copies() const;

  [[nodiscard]] Marker& marker() { return marker_; }
  [[nodiscard]] const Checkpoints& checkpoints() const { return checkpoints_; }

 private:
  [[nodiscard]] List<Page*> stop_allocation(const WorldStopped& stopped);
  [[nodiscard]] List<Condemned> condemn(std::span<Page* const> old_pages) const;
  [[nodiscard]] Snapshot begin_marking(RootScan& roots, std::span<const Object> held,
                                       unsigned workers);
  [[nodiscard]] unsigned workers_for(std::size_t objects) const;
  [[nodiscard]] unsigned young_workers(bool is_mixed) const;
  [[nodiscard]] unsigned full_workers() const;
  void promote_long_held(std::span<Condemned> pages, std::span<const Object> held) const;
  void survey_young_pages();

  const Plan& plan_;
  PageHeap& heap_;
  Spaces& spaces_;
  Roots& roots_;
  Workers& workers_;
  Allowance& allowance_;
  Checkpoints checkpoints_;
  Audit audit_;
  Tenuring tenuring_;
  Marker marker_;
  Evacuator evacuator_;
  Compactor compactor_;
  std::size_t last_young_objects_ = SIZE_MAX;
  // Young after the last pause, if that one had many to visit.
  List<Object> held_beside_many_slots_;
  std::size_t bytes_to_copy_ = 0;   // Of the young objects that have survived so far.
  std::size_t stranded_bytes_ = 0;  // The garbage that copying them will free.
};

}  // namespace tenure::gc
