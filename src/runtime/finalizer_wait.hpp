#pragma once

#include "runtime/blockers.hpp"
#include "runtime/finalizer_thread.hpp"
#include "runtime/world.hpp"

namespace tenure::gc {

/// A wait for one round of a finalizer thread. The waiter looks at that thread now and then, to see
/// whether it is blocked on the program.
class FinalizerWait {
 public:
  enum class Outcome { done, blocked, no_thread };

  /// A call gets the patience that `blockers` has with it, but no less than `least_patience`.
  FinalizerWait(FinalizerThread& thread, const World& world, Blockers& blockers,
                Duration least_patience)
      : thread_{thread}, world_{world}, blockers_{blockers}, least_patience_{least_patience} {}

  /// The caller is not a running mutator. A finalizer that is blocked joins the blockers.
  [[nodiscard]] Outcome see_through(FinalizerThread::Share share);
  /// The patience that the last call used up.
  [[nodiscard]] Duration spent() const { return spent_; }

 private:
  [[nodiscard]] Outcome watch(const FinalizerThread::Permit& permit);
  [[nodiscard]] bool finds_it_blocked(Duration since_last_look);
  [[nodiscard]] bool is_out_of_patience() const;

  FinalizerThread& thread_;
  const World& world_;
  Blockers& blockers_;
  Duration least_patience_;

  FinalizerThread::Activity seen_;  // At the last look.
  Duration spent_{};
};

}  // namespace tenure::gc
