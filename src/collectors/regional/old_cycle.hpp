#pragma once

#include <memory>

#include "base/list.hpp"
#include "collectors/pauses.hpp"
#include "tracing/candidate_sets.hpp"
#include "tracing/marker.hpp"
#include "tracing/verifier.hpp"

namespace tenure::gc {

/// One marking of the old generation, from the young pause that started it until its candidates are
/// ready for mixed pauses. It advances in steps, and young pauses come in between.
class OldCycle {
 public:
  enum class Stage { mark, remark, sweep, clean_up, scan, done };

  /// The marker must have been fed by a young pause that has just ended.
  OldCycle(const CollectorParts& parts, Marker& marker, const Checkpoints& checkpoints,
           std::string_view why, Pauses::Snapshot snapshot);

  /// Works on the present stage until it ends, or until asked to stop. While the program waits for
  /// it, it takes as many workers as a pause.
  void step(StopRequest should_stop, bool is_awaited);
  [[nodiscard]] Stage stage() const { return stage_; }

  /// Null until the clean-up has chosen some. Young pauses must keep them up to date from then on.
  [[nodiscard]] std::unique_ptr<CandidateSets>& candidates() { return candidates_; }
  [[nodiscard]] Cycle& report() { return cycle_; }
  /// Once it is done.
  [[nodiscard]] HeapBudget::OldOutcome outcome();

 private:
  /// Some objects of a page, or some slots of a large one.
  struct Part {
    Range range;
    Object array{};  // If the range is some of its elements, and no part of a page.
  };

  void remark(const WorldStopped& stopped);
  void judge_the_unmarked(StopRequest should_stop);
  void sweep(StopRequest should_stop);
  void clean_up();
  void list_parts();
  void scan(StopRequest should_stop);
  void open_gaps();

  const CollectorParts& parts_;
  PageHeap& heap_;
  Marker& marker_;
  const Checkpoints& checkpoints_;
  unsigned workers_ = 1;  // In the present step.
  Cycle cycle_;
  Stage stage_ = Stage::mark;
  bool has_judged_ = false;
  List<Page*> covered_;
  std::size_t swept_ = 0;
  std::unique_ptr<CandidateSets> candidates_;
  HeapBudget::OldOutcome outcome_;
  List<Part> to_scan_;
  std::size_t scanned_ = 0;
};

}  // namespace tenure::gc
