#pragma once

#include <ucontext.h>

#include "base/address.hpp"
#include "platform/sanitizer.hpp"
#include "platform/system_call.hpp"

namespace tenure::gc {

/// The registers of the code that a signal interrupted, which get their values back from here.
class SignalContext {
 public:
#if defined(__x86_64__)
  static constexpr std::size_t call_instruction_bytes = 2;
#else
  static constexpr std::size_t call_instruction_bytes = 4;
#endif

  TENURE_UNINSTRUMENTED explicit SignalContext(void* context)
      : saved_{static_cast<ucontext_t*>(context)} {}

#if defined(__x86_64__)
  [[nodiscard]] TENURE_UNINSTRUMENTED Address pc() const {
    return saved_->uc_mcontext.gregs[REG_RIP];
  }
  [[nodiscard]] TENURE_UNINSTRUMENTED long result() const {
    return saved_->uc_mcontext.gregs[REG_RAX];
  }
#else
  [[nodiscard]] TENURE_UNINSTRUMENTED Address pc() const { return saved_->uc_mcontext.pc; }
  [[nodiscard]] TENURE_UNINSTRUMENTED long result() const { return saved_->uc_mcontext.regs[0]; }
#endif
  [[nodiscard]] Address sp() const;
  /// The kernel saves no register below this.
  [[nodiscard]] Address address() const { return address_of(saved_); }

  /// A register, by the number that instructions have for it.
  [[nodiscard]] long general_register(unsigned number) const;

  /// The thread's mask. For a call that waits with a mask of its own, the one to which it returns.
  [[nodiscard]] SignalSet blocked_signals() const;

  /// Whether there is a system call instruction at `at`, which must be readable.
  [[nodiscard]] TENURE_UNINSTRUMENTED static bool is_call_instruction(Address at) {
#if defined(__x86_64__)
    const auto* bytes = reinterpret_cast<const unsigned char*>(at);
    return bytes[0] == 0x0f && bytes[1] == 0x05;
#else
    return *reinterpret_cast<const std::uint32_t*>(at) == 0xd4000001;
#endif
  }

  /// The next instruction is a system call. So it is after the kernel has rewound one.
  [[nodiscard]] bool is_before_call() const;
  /// The last instruction was a system call.
  [[nodiscard]] bool is_after_call() const;

  /// The call that the registers describe. After a call, its result has replaced one operand:
  /// the number on x86-64, and the first argument on AArch64.
  [[nodiscard]] SystemCall call() const;

  /// Has the thread go on as if the system call at `site` had returned `value`.
  void return_from_call(Address site, long value);

 private:
  [[nodiscard]] bool has_reached_call_at(Address site) const;

  ucontext_t* saved_;
};

}  // namespace tenure::gc
