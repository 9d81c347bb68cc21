#include "platform/sanitizer_detour.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <utility>

#include "platform/signal_context.hpp"

namespace tenure::gc {
namespace {

int detour_signal = 0;
SignalAction::Handler sanitizers_handler = nullptr;
Range c_library_code;

// The sanitizer never gets round to a thread that sleeps in read() or pthread_mutex_lock(). Its
// runtime does not wait through the C library, so such a thread is in the middle of nothing.
TENURE_UNINSTRUMENTED bool has_waited_in_c_library(const SignalContext& context) {
  const Address previous = context.pc() - SignalContext::call_instruction_bytes;
  if (previous < c_library_code.begin || previous >= c_library_code.end) return false;
  const long result = context.result();
  const bool may_be_cut_short = result == -EINTR || (result > 0 && result <= INT_MAX);
  return SignalContext::is_call_instruction(context.pc()) ||
         (SignalContext::is_call_instruction(previous) && may_be_cut_short);
}

// While the sanitizer runs one handler it puts off all others. One that has SA_RESTART would not
// end a call that the kernel has rewound, and so would never run if ours went on with that call.
bool would_starve_a_handler(const SignalContext& context) {
  const SignalSet open = ~(context.blocked_signals() | c_library_signals | set_of(detour_signal));
  return context.is_before_call() && handled_among(open) != handled_among(open, SA_RESTART);
}

}  // namespace

void SanitizerDetour::prepare() {
  struct sigaction handling {};
  handling.sa_flags = SA_SIGINFO | SA_RESTART;
  handling.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* registers) {
    const SignalSet mask = change_signal_mask(SIG_BLOCK, c_library_signals);
    auto& self = *static_cast<SanitizerDetour*>(info->si_value.sival_ptr);
    bool* const answer = std::exchange(self.is_direct_, nullptr);
    const bool is_direct = answer != nullptr && !would_starve_a_handler(SignalContext{registers});
    if (is_direct) *answer = true;
    if (const Action action = std::exchange(self.action_, nullptr)) {
      action(self.argument_, registers, is_direct);
    }
    change_signal_mask(SIG_SETMASK, mask);
  };
  detour_signal = SIGRTMAX - 3;
  sigaction(detour_signal, &handling, nullptr);
  sanitizers_handler = SignalAction::of(detour_signal).handler;

  // A library's constants follow its code.
  const char* const constant = gnu_get_libc_version();
  Dl_info library{};
  dladdr(constant, &library);
  c_library_code = {address_of(library.dli_fbase), address_of(constant)};
}

TENURE_UNINSTRUMENTED bool SanitizerDetour::run(Action action, void* argument, void* registers) {
  bool is_direct = false;
  action_ = action;
  argument_ = argument;
  is_direct_ = &is_direct;
  siginfo_t info;  // To clear it would be to call the sanitizer's memset().
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = this;
  sanitizers_handler(detour_signal, &info, registers);
  is_direct_ = nullptr;
  if (action_ == nullptr) return is_direct;
  if (!has_waited_in_c_library(SignalContext{registers})) return false;
  action_ = nullptr;
  action(argument, registers, true);
  return true;
}

}  // namespace tenure::gc
