// System calls made without the C library. They leave errno alone, no sanitizer intercepts them,
// none is a cancellation point, and they reach the signals that the C library hides.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <type_traits>

#include "base/address.hpp"

namespace tenure::gc {

struct SystemCall {
  long number = -1;
  std::array<long, 6> arguments{};

  template <class... Arguments>
  [[nodiscard]] static SystemCall of(long number, Arguments... arguments) {
    return {number, {word_of(arguments)...}};
  }

  /// Returns the result, or an error's number negated.
  long make() const;

  template <class T>
  [[nodiscard]] T* pointer(std::size_t index) const {
    return pointer_at<T>(static_cast<Address>(arguments[index]));
  }

 private:
  template <class Argument>
  static long word_of(Argument argument) {
    if constexpr (std::is_integral_v<Argument> || std::is_enum_v<Argument>) {
      return static_cast<long>(argument);
    } else {
      return reinterpret_cast<long>(argument);
    }
  }
};

template <class... Arguments>
long system_call(long number, Arguments... arguments) {
  return SystemCall::of(number, arguments...).make();
}

/// Whether a read of the range, which is no longer than a page, would not fault.
[[nodiscard]] bool is_readable(Range range);

/// A set of signals as the kernel has it.
using SignalSet = std::uint64_t;

template <class... Signals>
[[nodiscard]] constexpr SignalSet set_of(Signals... signals) {
  return ((SignalSet{1} << (signals - 1)) | ...);
}

/// The two signals that glibc keeps for itself. See nptl(7).
inline constexpr int cancel_signal = 32;
inline constexpr int setxid_signal = 33;
inline constexpr SignalSet c_library_signals = set_of(cancel_signal, setxid_signal);

/// A fault whose signal is blocked kills the process, and runs no handler.
inline constexpr SignalSet all_but_faults =
    ~set_of(SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS);

/// pthread_sigmask(), for every signal. Returns the mask as it was.
SignalSet change_signal_mask(int how, SignalSet signals);

/// What happens on a signal, as the kernel has it.
struct SignalAction {
  using Handler = void (*)(int, siginfo_t*, void*);

  Handler handler = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  SignalSet blocked = 0;

  [[nodiscard]] static SignalAction of(int signal);
  [[nodiscard]] bool install_for(int signal) const;

  /// False for the default action, and for an ignored signal.
  [[nodiscard]] bool has_handler() const {
    return reinterpret_cast<Address>(handler) > reinterpret_cast<Address>(SIG_IGN);
  }
};

/// Those of `signals` that have a handler, installed without any of `unwanted_flags`.
[[nodiscard]] SignalSet handled_among(SignalSet signals, unsigned long unwanted_flags = 0);

}  // namespace tenure::gc
