#include "platform/waiting_call.hpp"

#include <linux/futex.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "platform/call_site.hpp"
#include "platform/partial_transfer.hpp"

namespace tenure::gc {
namespace {

// The call from which `context` has just returned, by the code that made it.
std::optional<SystemCall> traced_call(const SignalContext& context) {
  SystemCall call = context.call();
  const std::optional<long> operand = trace_replaced_operand(context);
#if defined(__x86_64__)
  if (!operand) return std::nullopt;
  call.number = static_cast<int>(*operand);
#else
  // restart_syscall() needs no arguments.
  const bool is_resumable =
      context.result() == -EINTR && behaviour_of(call) == OnSignal::fails_resumably;
  if (!operand && !is_resumable) return std::nullopt;
  call.arguments[0] = operand.value_or(0);
#endif
  return call;
}

}  // namespace

std::optional<WaitingCall> WaitingCall::cut_short_in(const SignalContext& context,
                                                     const std::optional<Sighting>& sighting,
                                                     bool was_seen_asleep) {
  if (!context.is_before_call()) return returned_in(context, sighting, was_seen_asleep);
  // Only a call that waits may run in the handler: clone(), for one, would not survive it.
  const SystemCall call = context.call();
  const std::optional<OnSignal> behaviour = behaviour_of(call);
  if (!behaviour) return std::nullopt;
  return WaitingCall{call, *behaviour, context.pc()};
}

std::optional<WaitingCall> WaitingCall::returned_in(const SignalContext& context,
                                                    const std::optional<Sighting>& sighting,
                                                    bool was_seen_asleep) {
  const long result = context.result();
  if ((result != -EINTR && result <= 0) || !context.is_after_call()) return std::nullopt;
  const bool was_seen = sighting && sighting->matches(context);
  const std::optional<SystemCall> call = was_seen ? sighting->call : traced_call(context);
  const std::optional<OnSignal> behaviour = call ? behaviour_of(*call) : std::nullopt;
  if (!behaviour) return std::nullopt;

  WaitingCall waiting{*call, *behaviour, context.pc() - SignalContext::call_instruction_bytes};
  if (result > 0)
    return waiting.note_partial_result(result) ? std::optional{waiting} : std::nullopt;
  if (!was_seen && !was_seen_asleep && !waiting.is_surely_our_failure(context.blocked_signals()))
    return std::nullopt;
  waiting.note_failure();
  return waiting;
}

// A signal that comes just as a handler of the program's returns finds that handler's EINTR, and
// it looks like its own. Waiting on is then as if the program's signal had come before the call,
// which every program must allow for, except where the call's own mask rules that out.
bool WaitingCall::is_surely_our_failure(SignalSet program_mask) const {
  if (behaviour_ == OnSignal::rewinds) return socket_timeout_of(call_).has_value();
  const std::optional<SignalSet> own_mask = own_mask_of(call_);
  return !own_mask || handled_among(program_mask & ~*own_mask) == 0;
}

// Condition variables, semaphores and joins wait with a bit set, and plain locks do not.
bool WaitingCall::may_await_a_lock() const {
  return call_.number == SYS_futex && (call_.arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

void WaitingCall::note_failure() {
  if (progress_ != Progress::rewound) return;
  progress_ = behaviour_ == OnSignal::fails_resumably ? Progress::resumable : Progress::failed;
  if (const std::optional<Duration> timeout = timeout_of(call_))
    deadline_ = Clock::now() + *timeout;
}

// Returns whether more is to come.
bool WaitingCall::note_partial_result(long result) {
  bytes_done_ += result;
  if (!next_piece_of(call_, bytes_done_)) return false;
  progress_ = Progress::partial;
  const std::optional<Duration> timeout = socket_timeout_of(call_);
  deadline_ = timeout ? std::optional{Clock::now() + *timeout} : std::nullopt;
  return true;
}

CallOutcome WaitingCall::go_on(CallMasks masks) {
  return progress_ == Progress::partial ? go_on_transferring(masks) : go_on_waiting(masks);
}

CallOutcome WaitingCall::go_on_waiting(CallMasks masks) {
  if (has_socket_timed_out()) return {socket_timeout_result(call_)};

  CallOutcome outcome;
  if (progress_ == Progress::resumable) {
    outcome = attempt(SystemCall::of(SYS_restart_syscall), masks);
    // Emulators do not have it.
    if (outcome.result == -ENOSYS) {
      progress_ = Progress::failed;
      if (outcome.was_abandoned) return {.was_abandoned = true};
    }
  }
  if (progress_ != Progress::resumable) {
    timespec storage{};
    const Duration left = deadline_ ? std::max(*deadline_ - Clock::now(), Duration{}) : Duration{};
    outcome = attempt(deadline_ ? with_timeout(call_, left, storage) : call_, masks);
  }

  // The connection that is already under way is this call's own.
  if (call_.number == SYS_connect && outcome.result == -EALREADY) outcome.result = -EINPROGRESS;
  if (!outcome.was_abandoned) return outcome;
  if (outcome.awaits_restart || outcome.result == -EINTR) {
    note_failure();
    outcome.result.reset();
  } else if (outcome.result > 0 && note_partial_result(*outcome.result)) {
    outcome.result.reset();
  }
  return outcome;
}

CallOutcome WaitingCall::go_on_transferring(CallMasks masks) {
  while (const std::optional<TransferPiece> piece = next_piece_of(call_, bytes_done_)) {
    if (has_socket_timed_out()) break;
    const CallOutcome outcome = attempt(piece->call, masks);
    const long result = outcome.result.value_or(-EINTR);
    if (outcome.was_abandoned) {
      const bool goes_on = result > 0 ? note_partial_result(result) : result == -EINTR;
      return {goes_on ? std::nullopt : std::optional{bytes_done_}, true};
    }
    bytes_done_ += std::max(result, 0L);
    if (bytes_done_ < piece->end) break;
  }
  return {bytes_done_};
}

CallOutcome WaitingCall::attempt(const SystemCall& call, CallMasks masks) const {
  // Such a call lets signals in by itself, and misses none.
  if (own_mask_of(call)) return make_open_call(call, {masks.after, masks.after});
  if (is_ended_by_pending_signal(masks.during)) return {-EINTR};
  return make_open_call(call, masks);
}

// The handler of a signal that was held back would run just before the call, and not end it.
bool WaitingCall::is_ended_by_pending_signal(SignalSet program_mask) const {
  if (behaviour_ == OnSignal::always_rewinds) return false;
  SignalSet pending = 0;
  system_call(SYS_rt_sigpending, &pending, sizeof pending);
  const bool may_restart = progress_ == Progress::rewound;
  const SignalSet ending =
      handled_among(pending & ~program_mask & ~c_library_signals, may_restart ? SA_RESTART : 0);
  if (ending == 0) return false;
  // Runs the handler, unless another thread has taken the signal since.
  timespec no_time{};
  const SignalSet mask = program_mask | c_library_signals;
  return system_call(SYS_ppoll, 0, 0, &no_time, &mask, sizeof mask) == -EINTR;
}

// A socket's timeout starts anew with each attempt, so enough interruptions would outlast it.
bool WaitingCall::has_socket_timed_out() const {
  return deadline_ && Clock::now() >= *deadline_ && socket_timeout_of(call_);
}

}  // namespace tenure::gc
