#include "platform/system_call.hpp"

#include <bit>
#include <cerrno>

namespace tenure::gc {

long SystemCall::make() const {
  // Copies, because a sanitizer's check of a load would overwrite the registers named below.
  const long which = number;
  const long a = arguments[0], b = arguments[1], c = arguments[2];
  const long d = arguments[3], e = arguments[4], f = arguments[5];
#if defined(__x86_64__)
  long result = which;
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(result)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
#else
  register long result asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  register long x5 asm("x5") = f;
  register long x8 asm("x8") = which;
  asm volatile("svc 0"
               : "+r"(result)
               : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
               : "memory");
#endif
  return result;
}

bool is_readable(Range range) {
  // The kernel reads the set before it finds that the request means nothing.
  const auto can_read = [](Address at) {
    const Address word = at - at % sizeof(SignalSet);
    return word != 0 && system_call(SYS_rt_sigprocmask, -1, word, 0, sizeof(SignalSet)) == -EINVAL;
  };
  return can_read(range.begin) && can_read(range.end - 1);
}

SignalSet change_signal_mask(int how, SignalSet signals) {
  SignalSet before = 0;
  system_call(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
  return before;
}

SignalAction SignalAction::of(int signal) {
  SignalAction action;
  system_call(SYS_rt_sigaction, signal, 0, &action, sizeof(SignalSet));
  return action;
}

bool SignalAction::install_for(int signal) const {
  return system_call(SYS_rt_sigaction, signal, this, 0, sizeof(SignalSet)) == 0;
}

SignalSet handled_among(SignalSet signals, unsigned long unwanted_flags) {
  SignalSet handled = 0;
  for (; signals != 0; signals &= signals - 1) {
    const int signal = std::countr_zero(signals) + 1;
    const SignalAction action = SignalAction::of(signal);
    if (action.has_handler() && (action.flags & unwanted_flags) == 0) handled |= set_of(signal);
  }
  return handled;
}

}  // namespace tenure::gc
