// The signal is the one with which glibc has every thread follow a setuid(). Its wrappers never let
// a program block it, wait for it or handle it: see nptl(7). Those that are not ours are passed on.
#include "platform/interrupts.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

#include "platform/call_site.hpp"
#include "platform/doorbell.hpp"
#include "platform/sanitizer_detour.hpp"

// glibc still exports these, and runs what they register from longjmp() as well as when unwinding.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void _pthread_cleanup_push(_pthread_cleanup_buffer* buffer, void (*routine)(void*), void* argument);
void _pthread_cleanup_pop(_pthread_cleanup_buffer* buffer, int execute);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tenure::gc {

/// Invariant one-signal: at most one interrupt is on its way to a thread. Whoever sets `is_taken`
/// owns `sighting` until it sends the signal, and the handler from then until it clears the flag.
struct InterruptMailbox {
  pid_t thread = 0;
  /// Used through builtins, as the functions of std::atomic may be instrumented.
  bool is_taken = false;
  std::optional<Sighting> sighting{};
  SanitizerDetour detour{};
  SanitizerDetour detour_for_rings{};
};

namespace {

constexpr int interrupt_signal = setxid_signal;

thread_local InterruptMailbox own_mailbox;

InterruptHandler interrupt_handler = nullptr;

// glibc's, set before ours takes its place.
SignalAction::Handler displaced_handler = nullptr;
std::atomic<bool> is_signal_handled = false;

// Read where no instrumented function may be called.
bool takes_detour = false;

// What the handler blocks. A signal that is ignored by default is queued all the same while its
// thread blocks it, and would then end another thread's epoll_wait().
SignalSet held_signals(SignalSet program_mask) {
  constexpr SignalSet harmless = set_of(SIGCHLD, SIGWINCH);
  return program_mask | (all_but_faults & ~harmless) | handled_among(harmless);
}

// Calls a function exactly once, however its scope is left. glibc tells by its address whether a
// longjmp() passes over it, so it must be on the thread's real stack.
class OnAnyExit {
 public:
  explicit OnAnyExit(FunctionRef<void()> action) : action_{action} {
    _pthread_cleanup_push(&registration_, run, this);
  }
  OnAnyExit(const OnAnyExit&) = delete;
  OnAnyExit& operator=(const OnAnyExit&) = delete;
  ~OnAnyExit() {
    if (!has_run_) _pthread_cleanup_pop(&registration_, 1);
  }

 private:
  static void run(void* argument) {
    auto& self = *static_cast<OnAnyExit*>(argument);
    const int programs_error = errno;
    const SignalSet mask = change_signal_mask(SIG_BLOCK, held_signals(0));
    if (!self.has_run_) {
      self.has_run_ = true;
      self.action_();
    }
    change_signal_mask(SIG_SETMASK, mask);
    errno = programs_error;
  }

  _pthread_cleanup_buffer registration_{};
  FunctionRef<void()> action_;
  bool has_run_ = false;
};

}  // namespace

struct InterruptDelivery {
  // Tells this copy of the library's signals from any other's.
  TENURE_UNINSTRUMENTED static int tag() {
    return static_cast<int>(reinterpret_cast<Address>(&interrupt_handler) >> 3);
  }

  TENURE_UNINSTRUMENTED static void on_signal(int signal, siginfo_t* info, void* registers) {
    if (info->si_code != SI_TIMER || info->si_timerid != tag()) {
      __atomic_load_n(&displaced_handler, __ATOMIC_ACQUIRE)(signal, info, registers);
      return;
    }
    auto& mailbox = *static_cast<InterruptMailbox*>(info->si_value.sival_ptr);
    const SignalContext context{registers};
    if (is_in_open_call(context)) {
      __atomic_store_n(&mailbox.is_taken, false, __ATOMIC_RELEASE);
      abandon_open_call(context);
    }
    if (!takes_detour) {
      run_handler(&mailbox, registers, true);
    } else if (!mailbox.detour.run(run_handler, &mailbox, registers)) {
      __atomic_store_n(&mailbox.is_taken, false, __ATOMIC_RELEASE);
    }
  }

  // The thread may never have used the library, so its own mailbox is left alone, where a first
  // use of thread-local memory could call malloc.
  TENURE_UNINSTRUMENTED static void on_ring(void* registers, bool was_seen_asleep) {
    const SignalContext context{registers};
    if (is_in_open_call(context)) abandon_open_call(context);
    const SanitizerDetour::Action run = was_seen_asleep ? run_for_ring<true> : run_for_ring<false>;
    if (!takes_detour) return run(nullptr, registers, true);
    own_mailbox.detour_for_rings.run(run, nullptr, registers);
  }

  template <bool was_seen_asleep>
  [[gnu::noinline]] static void run_for_ring(void* /*nothing*/, void* registers, bool is_direct) {
    const auto find_call = [](const SignalContext& context) {
      return WaitingCall::cut_short_in(context, std::nullopt, was_seen_asleep);
    };
    handle(SignalContext{registers}, is_direct, find_call,
           [](Interruption& rung) { rung.finish_call([] {}); });
  }

  [[gnu::noinline]] static void run_handler(void* own, void* registers, bool is_direct) {
    auto& mailbox = *static_cast<InterruptMailbox*>(own);
    // Acquire and release here and in interrupt() hand the sighting over and back.
    const auto find_call = [&](const SignalContext& context) -> std::optional<WaitingCall> {
      if (!__atomic_load_n(&mailbox.is_taken, __ATOMIC_ACQUIRE)) return std::nullopt;
      const std::optional call = WaitingCall::cut_short_in(context, mailbox.sighting);
      __atomic_store_n(&mailbox.is_taken, false, __ATOMIC_RELEASE);
      return call;
    };
    handle(SignalContext{registers}, is_direct, find_call, interrupt_handler);
  }

  // Either signal may end the call that the other goes on with, so this looks for both each time.
  template <class FindCall>
  [[gnu::always_inline]] static void handle(const SignalContext& context, bool is_direct,
                                            FindCall find_call, InterruptHandler handler) {
    const int programs_error = errno;
    const SignalSet program_mask = context.blocked_signals();
    Interruption interruption{context, {program_mask, held_signals(program_mask)}, is_direct};
    change_signal_mask(SIG_SETMASK, interruption.masks_.after);
    if (is_direct) interruption.call_ = find_call(context);
    do {
      const std::optional<WaitingCall>& call = interruption.call_;
      // ThreadSanitizer would report the new thread's memory as a fault of the program's.
      if (!takes_detour) doorbell::answer_in_handler(context, call && !call->may_await_a_lock());
      interruption.is_interrupted_again_ = false;
      std::exchange(handler, interrupt_handler)(interruption);
    } while (interruption.is_interrupted_again_);
    errno = programs_error;
  }

  // glibc installs its handler at the first pthread_create(), so ours cannot go in any earlier.
  // Ours keeps glibc's way of returning, which debuggers and unwinders know. Another copy of the
  // library may come before or after this one: each passes on what is not its own.
  static bool ensure_installed() {
    if (is_signal_handled) return true;
    SignalAction action = SignalAction::of(interrupt_signal);
    if (!action.has_handler()) return false;
    if (action.handler != on_signal) {
      __atomic_store_n(&displaced_handler, action.handler, __ATOMIC_RELEASE);
      action.handler = on_signal;
      action.flags = (action.flags | SA_SIGINFO | SA_RESTART) & ~SA_ONSTACK;
      action.blocked = all_but_faults;
      if (!action.install_for(interrupt_signal)) return false;
    }
    is_signal_handled = true;
    return true;
  }
};

// AddressSanitizer would move the locals off the stack.
[[gnu::no_sanitize_address]] void Interruption::finish_call(FunctionRef<void()> on_leaving) {
  if (!call_) {
    on_leaving();
    return;
  }
  // glibc before 2.41 has made cancellation asynchronous for the length of the call by itself.
  const bool opens_cancellation = is_shared_cancellation_point(call_->site());
  int cancel_type = PTHREAD_CANCEL_DEFERRED;
  const auto leave = [&] {
    if (opens_cancellation) pthread_setcanceltype(cancel_type, nullptr);
    on_leaving();
  };
  const OnAnyExit leaving{leave};
  if (opens_cancellation) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &cancel_type);

  const CallOutcome outcome = call_->go_on(masks_);
  is_interrupted_again_ = outcome.was_abandoned;
  if (outcome.result) {
    context_.return_from_call(call_->site(), *outcome.result);
    call_.reset();
  }
}

TENURE_UNINSTRUMENTED void interrupt_for_doorbell(void* registers, bool was_seen_asleep) {
  InterruptDelivery::on_ring(registers, was_seen_asleep);
}

InterruptHandler set_interrupt_handler(InterruptHandler handler) {
  static bool is_prepared = false;
  if (!std::exchange(is_prepared, true)) {
    takes_detour = sanitizer::watches_threads();
    if (takes_detour) SanitizerDetour::prepare();
    // The child has a new thread, and no pending signals.
    pthread_atfork(nullptr, nullptr, [] { own_mailbox = {.thread = gettid()}; });
  }
  return std::exchange(interrupt_handler, handler);
}

Interruptible Interruptible::this_thread() {
  if (own_mailbox.thread == 0) own_mailbox.thread = gettid();
  // A process may have inherited it blocked.
  change_signal_mask(SIG_UNBLOCK, set_of(interrupt_signal));
  return Interruptible{own_mailbox};
}

Range Interruptible::own_memory() {
  return Range::sized(address_of(&own_mailbox), sizeof own_mailbox);
}

bool Interruptible::interrupt() {
  if (!InterruptDelivery::ensure_installed()) return false;
  if (__atomic_exchange_n(&mailbox_->is_taken, true, __ATOMIC_ACQUIRE)) return true;
  siginfo_t info{};
  info.si_signo = interrupt_signal;
  // execve() drops a timer's pending signals. Any other would kill the new program.
  info.si_code = SI_TIMER;
  info.si_timerid = InterruptDelivery::tag();
  info.si_value.sival_ptr = mailbox_;
  const pid_t process = getpid();
  const pid_t thread = mailbox_->thread;
  mailbox_->sighting = Sighting::of(thread);
  __atomic_store_n(&mailbox_->is_taken, true, __ATOMIC_RELEASE);
  if (system_call(SYS_rt_tgsigqueueinfo, process, thread, interrupt_signal, &info) == 0)
    return true;
  __atomic_store_n(&mailbox_->is_taken, false, __ATOMIC_RELEASE);
  return false;
}

}  // namespace tenure::gc
