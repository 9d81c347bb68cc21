#include "platform/call_site.hpp"

#include <bit>
#include <cstring>
#include <string_view>

#include "platform/instruction.hpp"
#include "platform/stack.hpp"

namespace tenure::gc {
namespace {

using namespace std::string_view_literals;

// A function of glibc's that makes any call for its caller, and has no frame.
struct CallStub {
  std::string_view code_before_call;
  /// The register in which its caller passes the operand that the result replaces.
  unsigned operand_register;
};

#if defined(__x86_64__)
constexpr CallStub generic_stub{"\x4d\x89\xc2\x4d\x89\xc8\x4c\x8b\x4c\x24\x08"sv, 7};
constexpr CallStub cancellable_stub{"\x4c\x8b\x4c\x24\x10\x4c\x89\x5c\x24\x08"sv, 6};
constexpr RegisterSet changed_by_kernel = 0x0803;  // rax, rcx and r11.
constexpr RegisterSet changed_by_callee = 0x0fc7;  // All but rbx, rsp, rbp, and r12 to r15.
#else
constexpr CallStub generic_stub{"\xe5\x03\x06\xaa\xe6\x03\x07\xaa"sv, 1};
constexpr CallStub cancellable_stub{"\xe4\x03\x06\xaa\xe5\x03\x07\xaa"sv, 2};
constexpr RegisterSet changed_by_kernel = 0x80000001;  // x0. Number 31 names no general register.
constexpr RegisterSet changed_by_callee = 0xc007ffff;  // All but x19 to x29.
#endif

bool is_preceded_by(Address at, std::string_view code) {
  const Range before{at - code.size(), at};
  return is_readable(before) &&
         std::memcmp(pointer_at(before.begin), code.data(), code.size()) == 0;
}

// A register's value when the thread was at `pc`.
struct TracedValue {
  unsigned in_register;
  Address pc;
  Address sp;
  RegisterSet changed_since;
};

// A bit for each instruction in `code`, at its offset. None unless all are known.
std::uint64_t instruction_starts(Range code) {
  std::uint64_t starts = 0;
  for (Range rest = code; !rest.empty();) {
    const std::optional<Instruction> instruction = decode_instruction(rest, 0);
    if (!instruction) return 0;
    starts |= std::uint64_t{1} << (rest.begin - code.begin);
    rest.begin += instruction->bytes;
  }
  return starts;
}

// Follows the value back from the end of `code`, to a constant or to a copy that is still there.
std::optional<long> trace_through(Range code, TracedValue value, const SignalContext& context) {
  for (std::uint64_t starts = instruction_starts(code); starts != 0;) {
    const Address start = code.begin + std::bit_width(starts) - 1;
    starts -= std::bit_floor(starts);
    const Instruction instruction = *decode_instruction({start, code.end}, value.in_register);
    value.sp += instruction.pushed_bytes;
    value.changed_since |= instruction.written;
    if ((instruction.written >> value.in_register & 1) == 0) continue;
    switch (instruction.source) {
      case Instruction::Source::computed: return std::nullopt;
      case Instruction::Source::constant: return instruction.operand;
      case Instruction::Source::stack: {
        const Range slot = Range::sized(value.sp + instruction.operand, sizeof(long));
        if (!is_readable(slot)) return std::nullopt;
        // An int need not be aligned as a word is. The kernel ignores what lies above it.
        const Address misalignment = slot.begin % sizeof(long);
        return static_cast<long>(peek(slot.begin - misalignment) >> 8 * misalignment);
      }
      case Instruction::Source::other_register:
        value.in_register = instruction.operand;
        if ((value.changed_since >> value.in_register & 1) == 0) {
          return context.general_register(value.in_register);
        }
    }
  }
  return std::nullopt;
}

// Where instructions vary in length they cannot be read backwards. A reading that starts in the
// middle of one soon falls into step, so the longest that ends at `value.pc` is the surest.
std::optional<long> trace(const TracedValue& value, const SignalContext& context) {
  constexpr std::size_t most_bytes = 64;
  Range code{value.pc - most_bytes, value.pc};
  if (!is_readable(code)) return std::nullopt;
  for (; !code.empty(); code.begin += instruction_alignment) {
    if (const std::optional<long> found = trace_through(code, value, context)) return found;
  }
  return std::nullopt;
}

std::optional<long> trace_in_caller(const CallStub& stub, const SignalContext& context) {
#if defined(__x86_64__)
  const Address next = peek(context.sp());
  const Address sp = context.sp() + sizeof next;
  Address call = next - 5;
  if (!is_preceded_by(call + 1, "\xe8"sv)) {
    // Without a procedure linkage table, the call goes through memory.
    call = next - 6;
    if (!is_preceded_by(call + 2, "\xff\x15"sv)) return std::nullopt;
  }
#else
  const Address call = context.general_register(30) - 4;
  const Address sp = context.sp();
#endif
  return trace({stub.operand_register, call, sp, changed_by_callee}, context);
}

}  // namespace

std::optional<long> trace_replaced_operand(const SignalContext& context) {
  const Address site = context.pc() - SignalContext::call_instruction_bytes;
  for (const CallStub& stub : {generic_stub, cancellable_stub}) {
    if (is_preceded_by(site, stub.code_before_call)) return trace_in_caller(stub, context);
  }
  return trace({0, site, context.sp(), changed_by_kernel}, context);
}

bool is_shared_cancellation_point(Address site) {
  return is_preceded_by(site, cancellable_stub.code_before_call);
}

}  // namespace tenure::gc
