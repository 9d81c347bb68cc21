#include "platform/signal_context.hpp"

#include <array>
#include <cstring>

namespace tenure::gc {

SignalSet SignalContext::blocked_signals() const {
  SignalSet blocked = 0;
  std::memcpy(&blocked, &saved_->uc_sigmask, sizeof blocked);
  return blocked;
}

bool SignalContext::is_before_call() const { return has_reached_call_at(pc()); }

bool SignalContext::is_after_call() const {
  return has_reached_call_at(pc() - call_instruction_bytes);
}

#if defined(__x86_64__)

Address SignalContext::sp() const { return saved_->uc_mcontext.gregs[REG_RSP]; }

long SignalContext::general_register(unsigned number) const {
  static constexpr std::array places{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
  return saved_->uc_mcontext.gregs[places[number]];
}

// The instruction leaves the address of its end in rcx.
bool SignalContext::has_reached_call_at(Address site) const {
  const Range instruction = Range::sized(site, call_instruction_bytes);
  return static_cast<Address>(saved_->uc_mcontext.gregs[REG_RCX]) == instruction.end &&
         is_readable(instruction) && is_call_instruction(site);
}

SystemCall SignalContext::call() const {
  const auto& in = saved_->uc_mcontext.gregs;
  return SystemCall::of(in[REG_RAX], in[REG_RDI], in[REG_RSI], in[REG_RDX], in[REG_R10], in[REG_R8],
                        in[REG_R9]);
}

void SignalContext::return_from_call(Address site, long value) {
  auto& registers = saved_->uc_mcontext.gregs;
  const Address next = site + call_instruction_bytes;
  registers[REG_RIP] = static_cast<greg_t>(next);
  registers[REG_RAX] = value;
  // No code reads rcx after a call. Cleared, it tells the next signal that this result is final.
  registers[REG_RCX] = 0;
}

#else

Address SignalContext::sp() const { return saved_->uc_mcontext.sp; }

long SignalContext::general_register(unsigned number) const {
  return static_cast<long>(saved_->uc_mcontext.regs[number]);
}

bool SignalContext::has_reached_call_at(Address site) const {
  return is_readable(Range::sized(site, call_instruction_bytes)) && is_call_instruction(site);
}

SystemCall SignalContext::call() const {
  const auto& in = saved_->uc_mcontext.regs;
  return SystemCall::of(static_cast<int>(in[8]), in[0], in[1], in[2], in[3], in[4], in[5]);
}

void SignalContext::return_from_call(Address site, long value) {
  saved_->uc_mcontext.pc = site + call_instruction_bytes;
  saved_->uc_mcontext.regs[0] = static_cast<Address>(value);
}

#endif

}  // namespace tenure::gc
