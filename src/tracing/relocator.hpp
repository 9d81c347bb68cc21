#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/list.hpp"
#include "config/plan.hpp"
#include "runtime/delay.hpp"
#include "runtime/race_delay.hpp"
#include "runtime/workers.hpp"
#include "telemetry/events.hpp"
#include "tracing/copy_targets.hpp"
#include "tracing/mutator_targets.hpp"
#include "tracing/relocation_set.hpp"

namespace tenure::gc {

/// Moves the objects of a relocation set while the program runs.
///
/// Invariant claim-first: an object's entry goes from unclaimed to claimed to its final address,
/// and only the thread that claimed it reads the old bytes. So there is one copy, and a page whose
/// entries are all final has no readers and can be freed at once. Publishing an address releases
/// the copy's bytes; reading one acquires them.
class Relocator {
 public:
  /// How the collector follows a relocation.
  struct Progress {
    FunctionRef<bool()> is_stalled;
    FunctionRef<void()> on_page_freed;
  };

  Relocator(const Plan& plan, PageHeap& heap, Workers& workers, RaceDelay& delay, DelayLog delays);

  /// Invariant pins-first: in the pause that starts the relocation, has whatever the addresses
  /// point into stay where it is. Several threads may call it at once.
  void pin(const RelocationSet& set, std::span<const Address> addresses);

  /// Where a place is now. A mutator that gets there first moves the object to its own node.
  [[nodiscard]] Object forward(const Forwarding& forwarding, Object place) {
    if (forwarding.is_at_front(place)) [[likely]] {
      const Address start = forwarding.entry_of(place).load();
      if (start > ForwardingEntry::claimed) {
        return Object::starting_at(start + place.start() % word_bytes);
      }
    }
    return pull_holder_of(forwarding, place);
  }

  /// Moves all that is left, each object within its page's node. Returns the pages that still hold
  /// objects, and adds to the event what has moved since the pause.
  [[nodiscard]] List<Page*> relocate(std::span<const Forwarding> pages, unsigned workers,
                                     Progress progress, CollectionEvent& event);

  /// Stops filling the old pages that earlier cycles began.
  void drop_targets();

 private:
  class Hand;

  /// What one worker has moved.
  struct Mover {
    Mover(PageHeap& heap, std::size_t routes) : targets{heap}, bytes_by_route(routes) {}
    CopyTargets targets;
    std::vector<std::uint64_t> bytes_by_route;
  };

  /// Null if another thread is moving the object.
  template <class Move>
  Object try_settle(ForwardingEntry entry, Move move);
  [[nodiscard]] Object pull_holder_of(const Forwarding& forwarding, Object place);
  [[nodiscard]] Object pull(const Forwarding& forwarding, Object object);
  [[nodiscard]] Object place(CopyTarget& target, std::size_t bytes, std::size_t alignment);
  [[nodiscard]] std::size_t route(Node source, Node target, Node worker) const;
  void report(CollectionEvent& event);

  PageHeap& heap_;
  Workers& workers_;
  RaceDelay& delay_;
  DelayLog delays_;
  bool has_targets_;          // False under `--relocate-in-place`.
  std::deque<Mover> movers_;  // One for each worker.
  MutatorTargets mutator_targets_{heap_};
};

}  // namespace tenure::gc
