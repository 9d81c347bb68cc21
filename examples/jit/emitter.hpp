// Emits Tenure's fast paths as x86-64 code, from nothing but their description.
#pragma once

#include <asmjit/x86.h>

#include <cstddef>
#include <functional>
#include <vector>

#include <tenure/tenure.h>

namespace jit {

namespace x86 = asmjit::x86;

/// For the body of one function. It keeps the thread's block in r15, and overwrites the registers
/// that a C call may, so the body has rbx, rbp and r12 to r14 for its values.
class Emitter {
 public:
  /// Begins the function.
  Emitter(x86::Assembler& code, const tenure_jit_description& tenure);
  /// Returns rax, and puts the slow paths behind that.
  void finish();

  /// The first two leave their result in rax. Allocation gives null if it fails.
  void allocate(const tenure_type* type, std::size_t length = 0);
  void load(const x86::Mem& slot);
  void store(const x86::Mem& slot, const x86::Gp& value);
  void poll();

 private:
  [[nodiscard]] static x86::Mem field(int offset) { return x86::qword_ptr(x86::r15, offset); }
  template <class Function>
  void call(Function* function) {
    code_.mov(x86::rax, reinterpret_cast<std::uintptr_t>(function));
    code_.call(x86::rax);
  }
  /// Returns where a path begins that is emitted later, and that then goes on at `back`.
  [[nodiscard]] asmjit::Label slow_path(asmjit::Label back, std::function<void()> emit);

  x86::Assembler& code_;
  const tenure_jit_description& tenure_;
  const tenure_jit_offsets& thread_ = tenure_.thread;
  std::vector<std::function<void()>> slow_paths_;
};

}  // namespace jit
