// How another process gets this one's attention, with no thread or descriptor waiting for it.
//
// It sends a signal to one thread after another. Answering takes a new thread, which cannot be
// started in the middle of malloc(). So a ring stays pending until a thread is known to be clear of
// that: it is asleep in a system call, runs the program's own code, or allocates from a heap.
#pragma once

#include "platform/signal_context.hpp"

namespace tenure::gc::doorbell {

struct Host {
  /// Whether this thread, which a signal has interrupted outside the C library, may do so.
  bool (*may_answer)();
  void (*answer)();
};

/// Lasts as long as the process. Later calls only mend().
void install(Host host);

/// The process's first pthread_cancel() takes the signal away. This takes it back, and passes on.
void mend();

/// For a thread that may call malloc().
void answer_if_rung();
/// For the handler of any interrupt. `is_at_rest` if the thread was waiting for some event.
void answer_in_handler(const SignalContext& context, bool is_at_rest);

}  // namespace tenure::gc::doorbell
