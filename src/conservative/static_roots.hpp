#pragma once

#include <mutex>

#include "base/list.hpp"
#include "platform/stack.hpp"
#include "runtime/globals.hpp"

namespace tenure::conservative {

using namespace gc;

/// The memory outside stacks and the heap that may hold pointers: the ranges that the client adds,
/// and its globals. A thread changes it while it runs inside the library.
class StaticRoots {
 public:
  explicit StaticRoots(Globals& globals) : globals_{globals} {}

  /// These two throw std::bad_alloc.
  void add(Range range);
  void exclude(Range range);
  /// Removes the ranges that lie wholly within `region`.
  void remove_within(Range region);
  void clear_exclusions();

  /// In a pause.
  void scan(RangeVisitor visit, bool with_globals);

 private:
  Globals& globals_;
  std::mutex mutex_;
  List<Range> ranges_;  // In the order of their starts, which differ.
  List<Range> exclusions_;
};

}  // namespace tenure::conservative
