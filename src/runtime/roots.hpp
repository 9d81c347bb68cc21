#pragma once

#include <cstddef>
#include <mutex>
#include <span>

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
#include "runtime/stacks.hpp"
#include "runtime/workers.hpp"
#include "runtime/world.hpp"

/// Collects the runs of words that root callbacks report.
struct tenure_root_visitor {
  struct Run {
    std::span<std::uint64_t> words;
    tenure_tagging tagging;
  };
  tenure::List<Run> runs;
};

namespace tenure::gc {

/// Reports the addresses in `heap` that the words in `memory` may stand for.
void find_candidates(Range memory, Range heap, CandidateSink sink);

/// The objects that hold those addresses, each once, in address order. Up to `count` workers look.
[[nodiscard]] List<Object> objects_at(List<Address> candidates, PageHeap& heap, Workers& workers,
                                      unsigned count);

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

  [[nodiscard]] std::size_t fiber_count();

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  friend class RootScan;
  using Callback = std::pair<tenure_root_callback, void*>;
  struct CallbackHash {
    std::size_t operator()(Callback callback) const {
      return reinterpret_cast<Address>(callback.first) + address_of(callback.second);
    }
  };

  PageHeap& heap_;
  Finalizers& finalizers_;
  Workers& workers_;
  unsigned scanning_workers_;
  RootCells::Owner cells_ = RootCells::create();
  Globals globals_{heap_};
  std::mutex mutex_;
  Table<Address, List<Range>> ranges_;  // By their starts, the latest last.
  List<Address> lost_stacks_;
  Table<Callback, std::size_t, CallbackHash> callback_counts_;
  List<const CallStack*> fibers_;
  Table<const CallStack*, std::size_t> fiber_places_;
  Table<Address, std::size_t> pin_counts_;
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

  PreciseRoots(RootCells& cells, Finalizers& finalizers)
      : cells_{&cells}, finalizers_{&finalizers} {}

  /// Visits every one, in runs of slots.
  void for_each_run(FunctionRef<void(Range, Kind)> visit);
  /// The same, but for most of the cells that lead to no young object and no candidate.
  void for_each_due_run(const PageHeap& heap, FunctionRef<void(Range, Kind)> visit);

 private:
  friend class RootScan;

  void visit_with(std::span<const Range> cells, FunctionRef<void(Range, Kind)> visit);

  RootCells* cells_;
  Finalizers* finalizers_;
  List<StoredRef> reported_;
};

/// A pause's view of the roots. None can be added or removed while it lives.
class RootScan {
 public:
  using Search = void (RootScan::*)(CandidateSink) const;

  /// A search may leave out the objects that are older than `oldest`.
  RootScan(Roots& roots, const WorldStopped& stopped, Generation oldest = Generation::old);

  [[nodiscard]] Stacks stacks() const;
  [[nodiscard]] Generation oldest() const { return oldest_; }

  // Addresses whose objects must stay in place. Several threads may call the sink at once.
  void find_in_stacks(CandidateSink sink) const;
  void find_in_ranges(CandidateSink sink) const;
  void find_in_globals(CandidateSink sink) const;
  void find_pins(CandidateSink sink) const;
  void find_all(CandidateSink sink) const;
  /// For a caller that reads stacks() itself.
  void find_outside_stacks(CandidateSink sink) const;
  /// What one of those finds.
  [[nodiscard]] List<Address> candidates(Search search = &RootScan::find_all) const;
  /// The objects that hold those. Every page must be walkable.
  [[nodiscard]] List<Object> held(Search search = &RootScan::find_all) const {
    return holders_of(candidates(search));
  }
  [[nodiscard]] List<Object> holders_of(List<Address> candidates) const {
    return objects_at(std::move(candidates), roots_.heap_, roots_.workers_,
                      roots_.scanning_workers_);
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

 private:
  void search_stacks(Range wanted, CandidateSink sink) const;
  void search_live_stacks(Range wanted, CandidateSink sink) const;
  void search_lost_stacks(Range wanted, CandidateSink sink) const;
  [[nodiscard]] const ScannedBlocks* locked_blocks();

  Roots& roots_;
  const WorldStopped& stopped_;
  Generation oldest_;
  Range heap_;
  std::scoped_lock<std::mutex> lock_;
  PreciseRoots precise_;
  struct Origin {
    std::uint64_t* word;
    std::uint64_t tag_bits;  // All that is not the address.
  };
  List<Origin> reported_from_;
  std::unique_lock<ScannedBlocks> blocks_lock_{ScannedBlocks::of_process(), std::defer_lock};
};

}  // namespace tenure::gc
