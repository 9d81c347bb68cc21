#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include <tenure/c/roots.h>

#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "platform/stack.hpp"
#include "runtime/block_slots.hpp"
#include "runtime/candidates.hpp"
#include "runtime/finalizers.hpp"
#include "runtime/globals.hpp"
#include "runtime/root_cells.hpp"
#include "runtime/scanned_blocks.hpp"
#include "runtime/workers.hpp"
#include "runtime/world.hpp"

/// Collects the runs of values that root callbacks report.
struct tenure_root_visitor {
  tenure::List<std::span<tenure_value>> runs;
  tenure::List<std::span<tenure_value>> pointer_runs;  ///< In these, an odd value is a pointer too.
};

namespace tenure::gc {

/// Reports the addresses in `heap` that the words in `memory` may stand for.
void find_candidates(Range memory, Range heap, CandidateSink sink);

/// The objects that hold those addresses, each once, in address order.
[[nodiscard]] List<Object> objects_at(List<Address> candidates, PageHeap& heap);

/// What the program has registered as reaching into the heap. Any thread may change it.
class Roots {
 public:
  /// Up to `scanning_workers` share the stacks in a pause.
  Roots(PageHeap& heap, Finalizers& finalizers, Workers& workers, unsigned scanning_workers)
      : heap_{heap},
        finalizers_{finalizers},
        workers_{workers},
        scanning_workers_{scanning_workers} {}
  /// Containers may outlive the heap, so their slots become null.
  ~Roots();

  [[nodiscard]] RootCells& cells() { return *cells_; }
  [[nodiscard]] Globals& globals() { return globals_; }

  // The removals return false if there was no such entry.
  void add_range(Range range);
  bool remove_range(Address start);
  void add_callback(tenure_root_callback callback, void* context);
  bool remove_callback(tenure_root_callback callback, void* context);
  void add_fiber(const CallStack& stack);
  void remove_fiber(const CallStack& stack);
  /// For good, in the child of a fork: the words on the stacks of the threads that it lacks.
  void add_lost_stacks(std::span<const Address> words);
  void pin(Object object);
  bool unpin(Object object);
  /// While a RootScan lives.
  [[nodiscard]] bool is_pinned(Object object) const {
    return pin_counts_.contains(object.payload());
  }
  [[nodiscard]] bool has_ever_pinned() const { return has_ever_pinned_; }

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  friend class RootScan;
  using Callback = std::pair<tenure_root_callback, void*>;

  PageHeap& heap_;
  Finalizers& finalizers_;
  Workers& workers_;
  unsigned scanning_workers_;
  RootCells::Owner cells_ = RootCells::create();
  Globals globals_{heap_};
  std::mutex mutex_;
  List<Range> ranges_;
  List<Address> lost_stacks_;
  List<Callback> callbacks_;
  std::unordered_set<const CallStack*, std::hash<const CallStack*>, std::equal_to<>,
                     reserve::Allocator<const CallStack*>>
      fibers_;
  std::unordered_map<Address, std::size_t, std::hash<Address>, std::equal_to<>,
                     reserve::Allocator<std::pair<const Address, std::size_t>>>
      pin_counts_;
  bool has_ever_pinned_ = false;
  std::size_t expected_candidates_ = 0;
};

/// The roots that are slots, and whose objects may therefore move.
class PreciseRoots {
 public:
  enum class Kind {
    cell,      ///< These stay valid after a pause, and the program stores to them with the barrier.
    reported,  ///< A copy of what a root callback reported.
    due,       ///< In the queue of finalizers. Outside a pause, valid only during the visit.
  };

  PreciseRoots(const RootCells& cells, Finalizers& finalizers)
      : cells_{&cells}, finalizers_{&finalizers} {}

  /// Visits every one, in runs of slots.
  void for_each_run(FunctionRef<void(Range, Kind)> visit);

 private:
  friend class RootScan;

  const RootCells* cells_;
  Finalizers* finalizers_;
  List<StoredRef> reported_;
};

/// A pause's view of the roots. None can be added or removed while it lives.
class RootScan {
 public:
  using Search = void (RootScan::*)(CandidateSink) const;

  /// A search may leave out the objects that are older than `oldest`.
  RootScan(Roots& roots, const WorldStopped& stopped, Generation oldest = Generation::old);

  /// From now on, searches leave out nothing.
  void widen() { oldest_ = Generation::old; }
  /// About how much more memory such a search and a read_blocks() would read.
  [[nodiscard]] std::size_t bytes_if_widened() const;

  // Addresses whose objects must stay in place. Several threads may call the sink at once.
  void find_in_stacks(CandidateSink sink) const;
  void find_in_ranges(CandidateSink sink) const;
  void find_in_globals(CandidateSink sink) const;
  void find_pins(CandidateSink sink) const;
  void find_all(CandidateSink sink) const;
  /// What one of those finds.
  [[nodiscard]] List<Address> candidates(Search search = &RootScan::find_all) const;
  /// The objects that hold those. Every page must be walkable.
  [[nodiscard]] List<Object> held(Search search = &RootScan::find_all) const {
    return objects_at(candidates(search), roots_.heap_);
  }

  [[nodiscard]] PreciseRoots& precise() { return precise_; }
  /// The references that the root callbacks report, copied into slots with the present colours.
  [[nodiscard]] std::span<const StoredRef> reported() const { return precise_.reported_; }
  /// Writes those slots back to where they were reported from.
  void update_reported() const;

  /// What the scanned blocks point at on the covered pages, which must be walkable. `heal` is given
  /// each of their stale slots first. From then on, no block is made or freed while this scan
  /// lives.
  [[nodiscard]] BlockSlots read_blocks(
      Coverage coverage, FunctionRef<void(Slot, StoredRef)> heal = [](Slot, StoredRef) {});
  /// The addresses whose objects the scanned blocks keep in place.
  void find_in_blocks(CandidateSink sink);
  /// Spent in read_blocks() for a trace. It does not depend on the size of the nursery.
  [[nodiscard]] Duration time_in_blocks() const { return time_in_blocks_; }

 private:
  void search_stacks(Range wanted, CandidateSink sink) const;
  [[nodiscard]] const ScannedBlocks* locked_blocks();

  Roots& roots_;
  const WorldStopped& stopped_;
  Generation oldest_;
  Range heap_;
  std::scoped_lock<std::mutex> lock_;
  PreciseRoots precise_;
  List<tenure_value*> reported_from_;
  std::unique_lock<ScannedBlocks> blocks_lock_{ScannedBlocks::of_process(), std::defer_lock};
  Duration time_in_blocks_{};
};

}  // namespace tenure::gc
