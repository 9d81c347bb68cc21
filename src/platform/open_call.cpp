#include "platform/open_call.hpp"

#include <csetjmp>
#include <cstddef>

namespace tenure::gc {

struct OpenCallFrame {
  SystemCall call;
  CallMasks masks;
  long result;
  CallOutcome outcome;
  std::jmp_buf on_abandoning;
};

// The code below has these numbers written out.
static_assert(offsetof(OpenCallFrame, masks) == 56 && offsetof(OpenCallFrame, result) == 72);
static_assert(SIG_SETMASK == 2);

// In assembly, so that a handler can tell from the program counter how far the call has come.
extern "C" {
[[gnu::visibility("hidden")]] void tenure_open_call(OpenCallFrame* frame);
[[gnu::visibility("hidden")]] extern const char tenure_open_call_site[];
[[gnu::visibility("hidden")]] extern const char tenure_open_call_end[];
}

#if defined(__x86_64__)

static_assert(SYS_rt_sigprocmask == 14);
constexpr unsigned open_call_frame_register = 3;

asm(R"(
  .pushsection .text
  .macro tenure_set_mask offset
    mov $14, %eax
    mov $2, %edi
    lea \offset(%rbx), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
  .endm
  .globl tenure_open_call, tenure_open_call_site, tenure_open_call_end
  .hidden tenure_open_call, tenure_open_call_site, tenure_open_call_end
  .type tenure_open_call, @function
tenure_open_call:
  .cfi_startproc
  push %rbx
  .cfi_def_cfa_offset 16
  .cfi_offset %rbx, -16
  mov %rdi, %rbx
  tenure_set_mask 56
  mov 0(%rbx), %rax
  mov 8(%rbx), %rdi
  mov 16(%rbx), %rsi
  mov 24(%rbx), %rdx
  mov 32(%rbx), %r10
  mov 40(%rbx), %r8
  mov 48(%rbx), %r9
tenure_open_call_site:
  syscall
  mov %rax, 72(%rbx)
  tenure_set_mask 64
tenure_open_call_end:
  pop %rbx
  .cfi_def_cfa_offset 8
  ret
  .cfi_endproc
  .size tenure_open_call, . - tenure_open_call
  .popsection
)");

#else

static_assert(SYS_rt_sigprocmask == 135);
constexpr unsigned open_call_frame_register = 9;

asm(R"(
  .pushsection .text
  .macro tenure_set_mask offset
    mov x8, 135
    mov x0, 2
    add x1, x9, \offset
    mov x2, 0
    mov x3, 8
    svc 0
  .endm
  .globl tenure_open_call, tenure_open_call_site, tenure_open_call_end
  .hidden tenure_open_call, tenure_open_call_site, tenure_open_call_end
  .type tenure_open_call, %function
  .p2align 2
tenure_open_call:
  .cfi_startproc
  mov x9, x0
  tenure_set_mask 56
  ldp x8, x0, [x9]
  ldp x1, x2, [x9, 16]
  ldp x3, x4, [x9, 32]
  ldr x5, [x9, 48]
tenure_open_call_site:
  svc 0
  str x0, [x9, 72]
  tenure_set_mask 64
tenure_open_call_end:
  ret
  .cfi_endproc
  .size tenure_open_call, . - tenure_open_call
  .popsection
)");

#endif

CallOutcome make_open_call(const SystemCall& call, CallMasks masks) {
  OpenCallFrame frame{call, masks, 0, {}, {}};
  if (_setjmp(frame.on_abandoning) != 0) {
    change_signal_mask(SIG_SETMASK, frame.masks.after);
    return frame.outcome;
  }
  tenure_open_call(&frame);
  return {.result = frame.result};
}

TENURE_UNINSTRUMENTED bool is_in_open_call(const SignalContext& context) {
  return context.pc() >= reinterpret_cast<Address>(&tenure_open_call) &&
         context.pc() < reinterpret_cast<Address>(tenure_open_call_end);
}

void abandon_open_call(const SignalContext& context) {
  auto& frame = *pointer_at<OpenCallFrame>(context.general_register(open_call_frame_register));
  const Address site = address_of(tenure_open_call_site);
  frame.outcome.was_abandoned = true;
  if (context.pc() == site) {
    frame.outcome.awaits_restart = context.call().number == SYS_restart_syscall;
  } else if (context.pc() == site + SignalContext::call_instruction_bytes) {
    frame.outcome.result = context.result();
  } else if (context.pc() > site) {
    frame.outcome.result = frame.result;
  }
  _longjmp(frame.on_abandoning, 1);
}

}  // namespace tenure::gc
