#include "platform/instruction.hpp"

#include <cstring>

namespace tenure::gc {

#if defined(__x86_64__)

namespace {

class InstructionDecoder {
 public:
  explicit InstructionDecoder(Range code) : code_{code}, at_{code.begin} {}

  std::optional<Instruction> decode() {
    if (!take_instruction() || at_ > code_.end) return std::nullopt;
    if ((found_.written & 1U << stack_pointer) != 0) return std::nullopt;
    found_.bytes = at_ - code_.begin;
    return found_;
  }

 private:
  using Source = Instruction::Source;
  static constexpr unsigned stack_pointer = 4;
  static constexpr unsigned rex_w = 8, rex_r = 4, rex_x = 2, rex_b = 1;

  // What a ModRM byte names: a register, and a second operand that is a register or memory.
  struct Operands {
    unsigned first = 0;
    Source second_kind = Source::computed;
    long second = 0;
  };

  template <class Integer = std::uint8_t>
  Integer take() {
    Integer value = 0;
    if (at_ + sizeof value <= code_.end) std::memcpy(&value, pointer_at(at_), sizeof value);
    at_ += sizeof value;
    return value;
  }

  long take_signed_byte() { return (take() ^ 0x80) - 0x80; }

  [[nodiscard]] unsigned widened(unsigned bits, unsigned rex_bit) const {
    return (bits & 7) | ((rex_ & rex_bit) != 0 ? 8 : 0);
  }

  Operands take_operands() {
    const unsigned modrm = take();
    const unsigned mode = modrm >> 6;
    const unsigned first = widened(modrm >> 3, rex_r);
    if (mode == 3) return {first, Source::other_register, widened(modrm, rex_b)};
    const bool has_sib = (modrm & 7) == 4;
    const unsigned sib = has_sib ? take() : 0;
    const bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    long offset = 0;
    if (mode == 1) offset = take_signed_byte();
    if (mode == 2 || has_no_base) offset = take<std::int32_t>();
    const bool is_on_stack = sib == 0x24 && (rex_ & (rex_x | rex_b)) == 0;
    return {first, is_on_stack ? Source::stack : Source::computed, offset};
  }

  bool writes(long target, Source source = Source::computed, long operand = 0) {
    found_.written = 1U << target;
    found_.source = source;
    found_.operand = operand;
    return true;
  }

  bool writes_second(const Operands& operands, Source source = Source::computed, long operand = 0) {
    return operands.second_kind != Source::other_register ||
           writes(operands.second, source, operand);
  }

  bool skip(std::size_t bytes) {
    at_ += bytes;
    return true;
  }

  bool skip_operands(std::size_t immediate_bytes = 0) {
    take_operands();
    return skip(immediate_bytes);
  }

  bool take_arithmetic_with_constant(bool is_short) {
    constexpr unsigned subtract = 5, compare = 7;
    const Operands operands = take_operands();
    const long constant = is_short ? take_signed_byte() : take<std::int32_t>();
    const unsigned operation = operands.first & 7;
    if (operation == subtract && operands.second_kind == Source::other_register &&
        operands.second == stack_pointer) {
      found_.pushed_bytes = constant;
      return true;
    }
    return operation == compare || writes_second(operands);
  }

  bool take_two_byte_instruction() {
    switch (take()) {
      case 0x10 ... 0x11:  // Moves of vectors.
      case 0x28 ... 0x29:
      case 0x1f: return skip_operands();                         // nop
      case 0x40 ... 0x4f:                                        // cmov
      case 0xb6 ... 0xb7:                                        // movzx
      case 0xbe ... 0xbf: return writes(take_operands().first);  // movsx
      case 0x80 ... 0x8f: return skip(4);                        // A conditional jump.
      default: return false;
    }
  }

  bool take_instruction() {
    unsigned opcode = take();
    if ((opcode & 0xf0) == 0x40) {
      rex_ = opcode;
      opcode = take();
    }
    switch (opcode) {
      case 0x0f: return take_two_byte_instruction();
      case 0x01:                                         // add
      case 0x09:                                         // or
      case 0x21:                                         // and
      case 0x29: return writes_second(take_operands());  // sub
      case 0x31: {                                       // xor
        const Operands operands = take_operands();
        const bool zeroes = operands.second == operands.first;
        return writes_second(operands, zeroes ? Source::constant : Source::computed);
      }
      case 0x39:  // cmp
      case 0x3b:
      case 0x84 ... 0x85: return skip_operands();  // test
      case 0x50 ... 0x57: found_.pushed_bytes = 8; return true;
      case 0x6a: found_.pushed_bytes = 8; return skip(1);
      case 0x63:    // movsxd
      case 0x8b: {  // mov
        const Operands operands = take_operands();
        return writes(operands.first, operands.second_kind, operands.second);
      }
      case 0x70 ... 0x7f: return skip(1);  // A conditional jump.
      case 0x81:
      case 0x83: return take_arithmetic_with_constant(opcode == 0x83);
      case 0x89: {  // mov
        const Operands operands = take_operands();
        return writes_second(operands, Source::other_register, operands.first);
      }
      case 0x8d: return writes(take_operands().first);  // lea
      case 0xb8 ... 0xbf: {                             // mov
        const long constant = (rex_ & rex_w) != 0 ? take<long>() : take<std::uint32_t>();
        return writes(widened(opcode, rex_b), Source::constant, constant);
      }
      case 0xc7: {  // mov
        const Operands operands = take_operands();
        return writes_second(operands, Source::constant, take<std::int32_t>());
      }
      case 0xff:  // Of this group, push alone.
        found_.pushed_bytes = 8;
        return (take_operands().first & 7) == 6;
      default: return false;
    }
  }

  Range code_;
  Address at_;
  unsigned rex_ = 0;
  Instruction found_;
};

}  // namespace

std::optional<Instruction> decode_instruction(Range code, unsigned /*wanted*/) {
  return InstructionDecoder{code}.decode();
}

#else

std::optional<Instruction> decode_instruction(Range code, unsigned wanted) {
  using Source = Instruction::Source;
  constexpr unsigned stack_pointer = 31;
  std::uint32_t word = 0;
  if (code.size() < sizeof word) return std::nullopt;
  std::memcpy(&word, pointer_at(code.begin), sizeof word);
  const auto is = [&](std::uint32_t mask, std::uint32_t bits) { return (word & mask) == bits; };
  const auto field = [&](unsigned lowest, unsigned bits) {
    return word >> lowest & ~(~0U << bits);
  };
  const unsigned target = field(0, 5);
  const unsigned base = field(5, 5);
  const auto writes = [&](Source source, long operand) {
    return Instruction{sizeof word, 1U << target, source, operand};
  };
  const Source loaded = base == stack_pointer ? Source::stack : Source::computed;

  if (is(0x7fe0ffe0, 0x2a0003e0)) return writes(Source::other_register, field(16, 5));  // mov
  if (is(0xfffffc00, 0x93407c00)) return writes(Source::other_register, base);          // sxtw
  if (is(0x7fe00000, 0x52800000)) return writes(Source::constant, field(5, 16));        // movz
  if (is(0xbfc00000, 0xb9400000) || is(0xffc00000, 0xb9800000)) {  // ldr, ldrsw
    return writes(loaded, field(10, 12) << field(30, 2));
  }
  if (is(0xffc00000, 0xa9400000)) {  // ldp
    const unsigned other = field(10, 5);
    const long offset = ((static_cast<long>(field(15, 7)) ^ 64) - 64) * 8;
    return Instruction{sizeof word, 1U << target | 1U << other, loaded,
                       wanted == other ? offset + 8 : offset};
  }
  const bool is_arithmetic = is(0x1c000000, 0x10000000) || is(0x0e000000, 0x0a000000);
  if (is_arithmetic && target != stack_pointer) return writes(Source::computed, 0);
  const bool is_comparison = is_arithmetic && field(29, 1) != 0;
  const bool is_store = is(0x3fc00000, 0x39000000) || is(0x7fc00000, 0x29000000);
  const bool is_conditional_branch = is(0xff000010, 0x54000000) || is(0x7c000000, 0x34000000);
  const bool is_nop = word == 0xd503201f;
  if (is_comparison || is_store || is_conditional_branch || is_nop) return Instruction{sizeof word};
  return std::nullopt;
}

#endif

}  // namespace tenure::gc
