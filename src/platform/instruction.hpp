// Decodes the few instructions with which compilers lead up to a call.
#pragma once

#include <cstdint>
#include <optional>

#include "base/address.hpp"

namespace tenure::gc {

/// A bit for each general register, by the number that instructions have for it.
using RegisterSet = std::uint32_t;

/// An instruction after which the next one can run.
struct Instruction {
  enum class Source : std::uint8_t { computed, constant, other_register, stack };

  std::size_t bytes = 0;
  RegisterSet written = 0;
  /// Where the written value comes from. `operand` is then the constant, the register's number, or
  /// the offset from the stack pointer.
  Source source = Source::computed;
  long operand = 0;
  /// How far it lowers the stack pointer.
  long pushed_bytes = 0;
};

#if defined(__x86_64__)
inline constexpr std::size_t instruction_alignment = 1;
#else
inline constexpr std::size_t instruction_alignment = 4;
#endif

/// The instruction at the front of `code`, if it is a known one and ends within it. Where it
/// writes two registers, `source` and `operand` speak of the one numbered `wanted`.
[[nodiscard]] std::optional<Instruction> decode_instruction(Range code, unsigned wanted);

}  // namespace tenure::gc
