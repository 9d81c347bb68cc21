// How a signal's handler gets to run under ThreadSanitizer. The sanitizer's runtime cannot be
// entered twice, and a thread frozen in it may hold its locks. In the calls that it knows to wait,
// it also ignores all synchronization, unless that is in a handler which it has called itself.
#pragma once

#include "platform/sanitizer.hpp"

namespace tenure::gc {

/// Each thread has its own.
class SanitizerDetour {
 public:
  /// `registers` are those of the signal. Only if `is_direct` may the action act on them.
  using Action = void (*)(void* argument, void* registers, bool is_direct);

  /// Takes a real-time signal's number, by which the sanitizer will know our handler.
  static void prepare();

  /// In a signal handler. Runs `action` at once, or else puts it off until the thread's next atomic
  /// operation or intercepted call, where a later one takes its place. Returns `is_direct`.
  TENURE_UNINSTRUMENTED bool run(Action action, void* argument, void* registers);

 private:
  Action action_ = nullptr;
  void* argument_ = nullptr;
  /// Set while the sanitizer decides whether to run the action at once.
  bool* is_direct_ = nullptr;
};

}  // namespace tenure::gc
