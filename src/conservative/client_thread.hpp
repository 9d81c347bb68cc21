#pragma once

#include <atomic>

#include "conservative/cell_area.hpp"
#include "runtime/mutator.hpp"

namespace tenure::conservative {

/// What `conservative` keeps for one of the program's threads.
class ClientThread : public Mutator::Extension {
 public:
  explicit ClientThread(Mutator& owner) : mutator{owner} {}

  /// Null for a thread that has only just attached.
  [[nodiscard]] static ClientThread* of(const Mutator& mutator) {
    return static_cast<ClientThread*>(mutator.extension.get());
  }

  /// In a pause: reads the frames and registers of a thread, on whatever stack it was stopped.
  static void scan_stack(const Mutator& mutator, RangeVisitor read);

  Mutator& mutator;
  CellAreas areas;
  /// Where the client says that the stack in use ends. It changes that when it switches fibers.
  std::atomic<Address> stack_end{mutator.own_stack().memory().end};
};

}  // namespace tenure::conservative
