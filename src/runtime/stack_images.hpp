#pragma once

#include <array>
#include <cstddef>

#include "base/list.hpp"
#include "runtime/stacks.hpp"

namespace tenure::gc {

/// Copies of the stacks as one pause found them. Their words can then be looked into beside the
/// program, and a later pause need look only into what differs.
///
/// Invariant stacks-are-shared: a stack that has not run may still have changed, since any thread
/// can store a pointer in a variable on it. So each pause reads every word.
class StackImages {
 public:
  // In a pause.

  void take(const Stacks& stacks);
  /// Visits the parts of the stacks that may hold words which are not in the copies. Several
  /// threads may call `visit` at once.
  void for_each_change(const Stacks& stacks, RangeVisitor visit) const;

  // Beside the program.

  void for_each_copy(RangeVisitor visit) const;
  /// Gets memory for about this many stacks, so that the next take() need not.
  void make_room(std::size_t stacks);

 private:
  struct Group {
    List<Address> room;
    std::size_t used = 0;
    // Where each stack's words start, and where the last one's end.
    std::array<std::size_t, Stacks::group_size + 1> starts{};
  };

  List<Group> groups_;
  std::size_t count_ = 0;
};

}  // namespace tenure::gc
