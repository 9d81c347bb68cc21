#pragma once

#include <sys/types.h>

#include <optional>

#include "platform/signal_context.hpp"
#include "platform/system_call.hpp"

namespace tenure::gc {

/// The system call in which a thread was seen asleep, by another, a moment ago.
struct Sighting {
  SystemCall call;
  Address sp = 0;
  Address pc = 0;

  /// Empty if the thread is not asleep in a call, or /proc does not say. Allocates nothing.
  [[nodiscard]] static std::optional<Sighting> of(pid_t thread);

  /// Whether this is the call from which `context` has just returned.
  [[nodiscard]] bool matches(const SignalContext& context) const;
};

}  // namespace tenure::gc
