#pragma once

#include <optional>

#include "tracing/heap_walk.hpp"

namespace tenure::gc {

/// What a check can assume of the marks.
enum class Marks {
  unsettled,
  complete,  ///< Whatever is reachable on a covered page is marked.
};

/// Describes the first broken rule among the reachable objects, if there is one. No relocation may
/// be under way.
[[nodiscard]] std::optional<Text> find_fault(HeapView view, const WorldStopped& stopped,
                                             Marks marks = Marks::unsettled);

/// The points in a collection at which `--verify` checks the heap.
class Checkpoints {
 public:
  Checkpoints(HeapView view, bool are_on) : view_{view}, are_on_{are_on} {}

  /// Aborts on a fault. `moment` is like "before a young collection".
  void pass(const WorldStopped& stopped, const char* moment, Marks marks = Marks::unsettled) const;

 private:
  HeapView view_;
  bool are_on_;
};

}  // namespace tenure::gc
