#pragma once

#include <cstdint>
#include <optional>

#include "base/units.hpp"
#include "platform/call_traits.hpp"
#include "platform/open_call.hpp"
#include "platform/sighting.hpp"
#include "platform/signal_context.hpp"

namespace tenure::gc {

/// A system call of the program's that a signal cut short, and that its handler can finish.
class WaitingCall {
 public:
  /// Empty if the signal, whose handler has SA_RESTART, cut no wait short. Another process may
  /// have seen only that the thread was asleep, and not in which call.
  [[nodiscard]] static std::optional<WaitingCall> cut_short_in(
      const SignalContext& context, const std::optional<Sighting>& sighting,
      bool was_seen_asleep = false);

  [[nodiscard]] Address site() const { return site_; }
  /// Whether it may be a wait for a lock, as in the middle of malloc().
  [[nodiscard]] bool may_await_a_lock() const;

  /// Waits on. The program's handlers run meanwhile, and end the wait as they would have. The
  /// outcome has what the program's call returns, unless it was abandoned first, and must go on.
  /// The thread's mask is `masks.after` when this is called, and `masks.during` is the program's.
  [[nodiscard]] CallOutcome go_on(CallMasks masks);

  /// Where it keeps the call's arguments.
  [[nodiscard]] Range arguments() const {
    return Range::sized(address_of(call_.arguments.data()), sizeof call_.arguments);
  }

 private:
  enum class Progress : std::uint8_t { rewound, failed, resumable, partial };

  WaitingCall(const SystemCall& call, OnSignal behaviour, Address site)
      : call_{call}, behaviour_{behaviour}, site_{site} {}

  [[nodiscard]] static std::optional<WaitingCall> returned_in(
      const SignalContext& context, const std::optional<Sighting>& sighting, bool was_seen_asleep);

  [[nodiscard]] bool is_surely_our_failure(SignalSet program_mask) const;
  void note_failure();
  [[nodiscard]] bool note_partial_result(long result);

  [[nodiscard]] CallOutcome go_on_waiting(CallMasks masks);
  [[nodiscard]] CallOutcome go_on_transferring(CallMasks masks);
  [[nodiscard]] CallOutcome attempt(const SystemCall& call, CallMasks masks) const;
  [[nodiscard]] bool is_ended_by_pending_signal(SignalSet program_mask) const;
  [[nodiscard]] bool has_socket_timed_out() const;

  SystemCall call_;
  OnSignal behaviour_;
  Progress progress_ = Progress::rewound;
  Address site_;
  long bytes_done_ = 0;
  /// Counted from the first interruption, as nothing tells when the call began.
  std::optional<Instant> deadline_;
};

}  // namespace tenure::gc
