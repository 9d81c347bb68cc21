// What the code around a system call tells of it.
#pragma once

#include <optional>

#include "platform/signal_context.hpp"

namespace tenure::gc {

/// The operand that the result replaced in the call from which `context` has just returned, if the
/// instructions before the call show where it came from.
[[nodiscard]] std::optional<long> trace_replaced_operand(const SignalContext& context);

/// Whether this is the one system call instruction through which glibc, since 2.41, makes every
/// call that may be cancelled. It cancels only a thread whose program counter is there.
[[nodiscard]] bool is_shared_cancellation_point(Address site);

}  // namespace tenure::gc
