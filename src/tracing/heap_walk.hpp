#pragma once

#include <cstddef>

#include <tenure/c/inspection.h>

#include "base/list.hpp"
#include "runtime/collector.hpp"
#include "runtime/object_graph.hpp"
#include "runtime/roots.hpp"
#include "runtime/workers.hpp"

namespace tenure::gc {

/// What it takes to read a heap in a pause.
struct HeapView {
  PageHeap& heap;
  Roots& roots;
  Collector& collector;  ///< Knows where objects have moved to.
};

/// A reference that a walk has come across.
struct Edge {
  StoredRef stored;
  Object holder{};                  ///< Null for a root.
  std::size_t offset = 0;           ///< Of the slot in the holder.
  const char* root_kind = nullptr;  ///< As in tenure_path_step.
  bool is_conservative = false;     ///< It may be a stale word.
  bool is_in_block = false;         ///< If it has a holder, `offset` is that of its container.

  [[nodiscard]] Slot slot() const { return Slot{holder.payload() + offset}; }
};

inline constexpr auto does_nothing = [](const auto&... /*anything*/) {};

struct HeapVisitor {
  /// Called for every slot and root. Returns the object to go on to, or null.
  FunctionRef<Object(const Edge&)> read;
  /// Called once for each object, with the last step of a shortest path to it.
  FunctionRef<void(Object, const Edge&)> arrive;
  /// Called for each other edge that keeps it alive.
  FunctionRef<void(Object, const Edge&)> meet_again = does_nothing;
  /// Called before the edges of each object, in the order in which they arrived.
  FunctionRef<void(Object)> open = does_nothing;
  /// Whether to follow the words that the audit would take for references.
  bool follows_unlisted = true;
  StopRequest should_stop = never_stop;
};

/// Visits what is strongly reachable, from stacks last. It changes nothing and shares no state with
/// the collectors, so it can check them. Every page must be walkable. Throws std::bad_alloc.
void walk_heap(HeapView view, const WorldStopped& stopped, SeenObjects& seen, HeapVisitor visitor);

/// Where an edge leads, or null.
[[nodiscard]] Object target_of(HeapView view, const Edge& edge);

/// In the order in which the types were defined.
[[nodiscard]] List<tenure_census_row> take_census(HeapView view, const WorldStopped& stopped,
                                                  SeenObjects& seen);

/// Empty if the object is not reachable.
[[nodiscard]] List<tenure_path_step> find_path(HeapView view, const WorldStopped& stopped,
                                               SeenObjects& seen, Object goal);

}  // namespace tenure::gc
