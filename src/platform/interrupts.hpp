// How one thread makes another run a function, in a signal handler that the program does not
// notice.
#pragma once

#include <optional>

#include "base/function_ref.hpp"
#include "platform/stack.hpp"
#include "platform/waiting_call.hpp"

namespace tenure::gc {

/// What the handler is told of the interrupted thread. The handler runs on the thread's current
/// stack, below its saved registers, and no other handler runs upon it but inside finish_call().
///
/// Neither it nor `on_leaving` may sleep by nanosleep(), which would take the place of the call
/// that the kernel remembers. It must not be noexcept, as a cancelled thread unwinds through it.
class Interruption {
 public:
  /// The signal cut short a system call that waits.
  [[nodiscard]] bool was_asleep() const { return call_.has_value(); }
  [[nodiscard]] InterruptedState state() const {
    return {is_direct_ ? context_.address() : 0, call_ ? call_->arguments() : Range{}};
  }

  /// Makes that call, if there is one, go on to its natural end, and has the program see its true
  /// result. The program's own handlers run meanwhile, and may be interrupted in their turn.
  ///
  /// Calls `on_leaving` exactly once, when it is over: also when a handler of the program's leaves
  /// by longjmp(), or the thread is cancelled or exits. A further interrupt ends it too. The
  /// handler is then called anew once it has returned, and finds the same call, so none nest.
  void finish_call(FunctionRef<void()> on_leaving);

 private:
  friend struct InterruptDelivery;

  Interruption(SignalContext context, CallMasks masks, bool is_direct)
      : context_{context}, masks_{masks}, is_direct_{is_direct} {}

  SignalContext context_;
  CallMasks masks_;
  bool is_direct_;  // ThreadSanitizer may run the handler later, with a copy of the registers.
  std::optional<WaitingCall> call_;
  bool is_interrupted_again_ = false;
};

/// It always calls finish_call() once.
using InterruptHandler = void (*)(Interruption&);

/// Sets the process's one handler, while no interrupt is under way. Returns the one before.
InterruptHandler set_interrupt_handler(InterruptHandler handler);

/// For the doorbell's signal, which another process sends to any thread. It is as little noticed.
TENURE_UNINSTRUMENTED void interrupt_for_doorbell(void* registers, bool was_seen_asleep);

struct InterruptMailbox;

/// A thread that others can interrupt. In the child of a fork, that of the forking thread holds.
class Interruptible {
 public:
  [[nodiscard]] static Interruptible this_thread();
  /// The thread-local memory that interrupters of this thread write to.
  [[nodiscard]] static Range own_memory();

  /// Has the thread run the handler soon. Call it from another thread, which keeps this one from
  /// exiting. Allocates nothing. A repeat before the handler starts adds nothing, but is needed
  /// under ThreadSanitizer, where one can be lost. Returns false if it cannot be sent.
  bool interrupt();

 private:
  explicit Interruptible(InterruptMailbox& mailbox) : mailbox_{&mailbox} {}

  InterruptMailbox* mailbox_;
};

}  // namespace tenure::gc
