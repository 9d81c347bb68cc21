#include "emitter.hpp"

#include <utility>

namespace jit {
namespace {

using namespace asmjit::x86;

// The two arguments go in the first two. With a seventh push, the stack is aligned for calls.
const Gp kept[] = {rbx, rbp, r12, r13, r14, r15, rax};

}  // namespace

Emitter::Emitter(Assembler& code, const tenure_jit_description& tenure)
    : code_{code}, tenure_{tenure} {
  for (const Gp& each : kept) code_.push(each);
  code_.mov(rbx, rdi);
  code_.mov(rbp, rsi);
  call(tenure_.thread_block);
  code_.mov(r15, rax);
}

void Emitter::finish() {
  code_.pop(rcx);
  for (std::size_t index = std::size(kept) - 1; index-- > 0;) code_.pop(kept[index]);
  code_.ret();
  for (const auto& emit : slow_paths_) emit();
}

asmjit::Label Emitter::slow_path(asmjit::Label back, std::function<void()> emit) {
  const asmjit::Label start = code_.newLabel();
  slow_paths_.emplace_back([this, start, back, emit = std::move(emit)] {
    code_.bind(start);
    emit();
    code_.jmp(back);
  });
  return start;
}

void Emitter::allocate(const tenure_type* type, std::size_t length) {
  const tenure_jit_allocation object = tenure_jit_describe_allocation(type, length);
  const auto call_library = [this, type, length] {
    code_.mov(rdi, reinterpret_cast<std::uintptr_t>(type));
    code_.mov(rsi, length);
    call(tenure_.allocate_slow);
  };
  if (object.bytes == 0) return call_library();

  const asmjit::Label done = code_.newLabel();
  code_.mov(rax, field(thread_.top));
  code_.lea(rcx, ptr(rax, static_cast<int>(object.bytes)));
  code_.mov(field(thread_.top), rcx);
  code_.cmp(rcx, field(thread_.limit));
  code_.ja(slow_path(done, [this, call_library] {
    code_.mov(field(thread_.top), rax);
    call_library();
  }));
  if (object.length_offset >= 0)
    code_.mov(qword_ptr(rax, tenure_.header_bytes + object.length_offset), length);
  code_.mov(rcx, object.header);
  code_.mov(qword_ptr(rax), rcx);
  code_.add(rax, tenure_.header_bytes);
  code_.bind(done);
}

void Emitter::load(const Mem& slot) {
  const asmjit::Label done = code_.newLabel();
  code_.lea(rdi, slot);
  code_.mov(rax, qword_ptr(rdi));
  code_.test(rax, tenure_.immediate_bit);
  code_.jnz(done);
  code_.test(field(thread_.load_bad), rax);
  code_.jnz(slow_path(done, [this] { call(tenure_.load_slow); }));
  code_.shr(rax, tenure_.address_shift);
  code_.bind(done);
}

void Emitter::store(const Mem& slot, const Gp& value) {
  const asmjit::Label logged = code_.newLabel();
  const asmjit::Label full = slow_path(logged, [this] { call(tenure_.store_slow); });
  code_.lea(rdi, slot);
  code_.mov(field(thread_.storing), rdi);
  code_.mov(rsi, qword_ptr(rdi));
  code_.mov(rax, rsi);
  code_.and_(rax, value);
  code_.test(rax, tenure_.immediate_bit);
  code_.jnz(logged);
  code_.mov(rax, rsi);
  code_.or_(rax, tenure_.store_bit);
  code_.test(field(thread_.store_bad), rax);
  code_.jnz(slow_path(logged, [this, full] {
    code_.mov(rax, field(thread_.log_top));
    code_.cmp(rax, field(thread_.log_end));
    code_.jae(full);
    code_.mov(qword_ptr(rax, tenure_.log_slot_offset), rdi);
    code_.mov(qword_ptr(rax, tenure_.log_old_offset), rsi);
    code_.add(rax, tenure_.log_entry_bytes);
    code_.mov(field(thread_.log_top), rax);
  }));
  code_.bind(logged);

  const asmjit::Label encoded = code_.newLabel();
  code_.mov(rax, value);
  code_.test(rax, tenure_.immediate_bit);
  code_.jnz(encoded);
  code_.shl(rax, tenure_.address_shift);
  code_.or_(rax, field(thread_.store_good));
  code_.bind(encoded);
  code_.mov(slot, rax);
}

void Emitter::poll() {
  const asmjit::Label done = code_.newLabel();
  code_.cmp(field(thread_.load_bad), -1);
  code_.je(slow_path(done, [this] { call(tenure_.poll_slow); }));
  code_.bind(done);
}

}  // namespace jit
