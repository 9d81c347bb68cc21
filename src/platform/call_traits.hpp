// How each system call that waits behaves when a signal's handler runs. See signal(7).
#pragma once

#include <cstdint>
#include <optional>

#include "base/units.hpp"
#include "platform/system_call.hpp"

namespace tenure::gc {

/// What becomes of a call that has done nothing yet, if the handler has SA_RESTART.
enum class OnSignal : std::uint8_t {
  /// The kernel rewinds it, except on a socket that has a timeout.
  rewinds,
  /// The kernel rewinds it even without SA_RESTART.
  always_rewinds,
  /// It fails with EINTR, and can be made again.
  fails,
  /// It fails with EINTR, and restart_syscall() can finish it until a handler returns.
  fails_resumably,
};

/// Empty for a call that does not wait, or that cannot be made from another frame.
[[nodiscard]] std::optional<OnSignal> behaviour_of(const SystemCall& call);

/// The mask that the call puts in place of the thread's while it waits.
[[nodiscard]] std::optional<SignalSet> own_mask_of(const SystemCall& call);

/// A relative timeout that the kernel does not count down where the program gave it.
[[nodiscard]] std::optional<Duration> timeout_of(const SystemCall& call);

/// `call` with `left` for its timeout, which may be kept in `storage`. Unchanged if the timeout
/// belongs to a socket.
[[nodiscard]] SystemCall with_timeout(SystemCall call, Duration left, timespec& storage);

/// The SO_RCVTIMEO or SO_SNDTIMEO to which the call is subject.
[[nodiscard]] std::optional<Duration> socket_timeout_of(const SystemCall& call);

/// What the call returns when that timeout ends it.
[[nodiscard]] long socket_timeout_result(const SystemCall& call);

}  // namespace tenure::gc
