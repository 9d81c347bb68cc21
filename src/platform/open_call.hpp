// A system call that a signal handler makes, and during which alone it is open to other signals.
#pragma once

#include <optional>

#include "platform/sanitizer.hpp"
#include "platform/signal_context.hpp"
#include "platform/system_call.hpp"

namespace tenure::gc {

struct CallMasks {
  SignalSet during;
  SignalSet after;
};

struct CallOutcome {
  /// Empty if the call was abandoned before it began, or when the kernel had rewound it.
  std::optional<long> result{};
  bool was_abandoned = false;
  /// It was abandoned where it would have gone on through restart_syscall().
  bool awaits_restart = false;
};

/// Any handler may run in here, and may leave by a jump or by unwinding.
[[nodiscard]] CallOutcome make_open_call(const SystemCall& call, CallMasks masks);

/// Whether the signal came directly upon make_open_call(), and not upon a handler above it.
[[nodiscard]] TENURE_UNINSTRUMENTED bool is_in_open_call(const SignalContext& context);

/// Has that make_open_call() return, and drops the running handler's frames. Returning from the
/// handler would not do: the kernel would forget what restart_syscall() is to finish.
[[noreturn]] void abandon_open_call(const SignalContext& context);

}  // namespace tenure::gc
