#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <tenure/c/roots.h>

#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "platform/stack.hpp"
#include "runtime/root_cells.hpp"
#include "runtime/world.hpp"

/// Collects the runs of values that root callbacks report.
struct tenure_root_visitor {
  tenure::List<std::span<tenure_value>> runs;
};

namespace tenure::gc {

class Runtime;

/// Receives candidates, some at a time: addresses that a conservative root may stand for.
using CandidateSink = FunctionRef<void(std::span<const Address>)>;

/// Reports the addresses in `heap` that the words in `memory` may stand for.
void find_candidates(Range memory, Range heap, CandidateSink sink);

/// The objects that hold those addresses, each once, in address order.
[[nodiscard]] List<Object> objects_at(List<Address> candidates, PageHeap& heap);

/// What the program has registered as reaching into the heap. Any thread may change it.
class Roots {
 public:
  [[nodiscard]] RootCells& cells() { return *cells_; }

  // The removals return false if there was no such entry.
  void add_range(Range range);
  bool remove_range(Address start);
  void add_callback(tenure_root_callback callback, void* context);
  bool remove_callback(tenure_root_callback callback, void* context);
  void add_fiber(const CallStack& stack);
  void remove_fiber(const CallStack& stack);
  void pin(Object object);
  bool unpin(Object object);

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  friend class RootScan;
  using Callback = std::pair<tenure_root_callback, void*>;

  RootCells::Owner cells_ = RootCells::create();
  std::mutex mutex_;
  std::vector<Range> ranges_;
  std::vector<Callback> callbacks_;
  std::unordered_set<const CallStack*> fibers_;
  std::unordered_map<Address, std::size_t> pin_counts_;
  std::size_t expected_candidates_ = 0;
};

/// A pause's view of the roots. None can be added or removed while it lives.
class RootScan {
 public:
  using Search = void (RootScan::*)(CandidateSink) const;

  RootScan(Runtime& runtime, const WorldStopped& stopped);

  // Addresses whose objects must stay in place. Several threads may call the sink at once.
  void find_in_stacks(CandidateSink sink) const;
  void find_in_ranges(CandidateSink sink) const;
  void find_pins(CandidateSink sink) const;
  void find_all(CandidateSink sink) const;
  /// What one of those finds.
  [[nodiscard]] List<Address> candidates(Search search = &RootScan::find_all) const;

  /// The references that the root callbacks report, copied into slots with the present colours.
  [[nodiscard]] std::span<StoredRef> reported() { return reported_; }
  /// Writes those slots back to where they were reported from.
  void update_reported() const;

 private:
  Runtime& runtime_;
  Roots& roots_;
  const WorldStopped& stopped_;
  Range heap_;
  std::scoped_lock<std::mutex> lock_;
  List<StoredRef> reported_;
  List<tenure_value*> reported_from_;
};

[[nodiscard]] inline Range slots_of(std::span<const StoredRef> references) {
  return Range::sized(address_of(references.data()), references.size_bytes());
}

}  // namespace tenure::gc
