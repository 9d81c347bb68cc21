#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/list.hpp"
#include "collectors/concurrent/cycle_kind.hpp"
#include "collectors/policy/tenuring.hpp"
#include "runtime/collector_parts.hpp"
#include "runtime/stack_images.hpp"
#include "tracing/audit.hpp"
#include "tracing/healer.hpp"
#include "tracing/marker.hpp"
#include "tracing/relocator.hpp"
#include "tracing/verifier.hpp"

namespace tenure::gc {

/// What cycles work with, and what one leaves for the barriers and for the next cycle.
struct ConcurrentParts : CollectorParts {
  ConcurrentParts(const CollectorParts& parts, Collector& collector)
      : CollectorParts{parts},
        checkpoints{{heap, roots, collector}, plan.checks.verify},
        audit{{heap, roots, collector}, plan, workers, finalizers},
        marker{heap, workers, finalizers, censuses, plan.reserve_heap_bytes},
        relocator{plan, heap, workers, race_delay, delays},
        healer{heap, relocator, race_delay} {}

  Checkpoints checkpoints;
  Audit audit;
  Marker marker;
  Relocator relocator;
  Healer healer;  ///< The barriers'.
  std::unique_ptr<RelocationSet> minor_set;
  std::unique_ptr<RelocationSet> major_set;
  Tenuring tenuring;
  StackImages stack_images;  ///< As of the latest Mark Start.
  /// The report of the major cycle to come, from the opening cycle until the closing one.
  std::optional<Cycle> head_start;
};

/// One cycle, minor or major. Its three pauses flip colours, and copy or compare the stacks; all
/// else is done beside the program. A major cycle covers both generations.
class ConcurrentCycle {
 public:
  using Kind = CycleKind;
  enum class Stage { mark_start, mark, mark_end, select, relocate_start, relocate, done };

  struct Pace {
    unsigned workers;
    Age oldest_age;
    Relocator::Progress progress;
  };

  ConcurrentCycle(ConcurrentParts& parts, Kind kind, std::string_view why);

  /// Runs the present stage. Only marking heeds `should_stop`.
  void step(const Pace& pace, StopRequest should_stop);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] Cycle& report() { return cycle_; }
  /// The size of the pages that it covers.
  [[nodiscard]] std::size_t covered_bytes() const { return covered_bytes_; }
  /// What it found dead on those, and earlier cycles had not.
  [[nodiscard]] std::size_t died_bytes() const { return died_bytes_; }

 private:
  [[nodiscard]] bool is_major() const { return covers_old(kind_); }
  [[nodiscard]] Generation oldest() const {
    return is_major() ? Generation::old : Generation::young;
  }

  void prepare();
  void cover_new_pages();
  void start_marking(const WorldStopped& stopped);
  void feed_roots(unsigned workers);
  void end_marking(const WorldStopped& stopped);
  void process_weak_references(unsigned workers);
  void sweep(const Pace& pace);
  void select(List<RelocationSet::Source> sparse);
  void keep(Page& page);
  void start_relocating(const WorldStopped& stopped);
  void relocate(const Pace& pace);
  void remember_new_old_objects(std::span<const Forwarding> forwardings, unsigned workers);

  PageHeap& heap_;
  ConcurrentParts& parts_;
  Kind kind_;
  Stage stage_ = Stage::mark_start;
  Cycle cycle_;

  List<Page*> covered_;
  std::size_t covered_young_ = 0;
  std::size_t covered_bytes_ = 0;
  std::size_t died_bytes_ = 0;

  // Taken in Mark Start, and looked into afterwards.
  List<Address> candidates_;
  std::optional<PreciseRoots> precise_roots_;
  List<Page*> open_old_pages_;
  List<Object> held_;
  List<Object> pinned_;  // Those, and what scanned blocks keep in place.

  std::unique_ptr<RelocationSet> set_;  // Until the barriers need it. Null if malloc failed.
  List<Page*> promoted_;
  List<Page*> pages_with_gaps_;
};

}  // namespace tenure::gc
