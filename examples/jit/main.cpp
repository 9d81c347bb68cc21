// usage: tenure-jit [THREADS [ROUNDS]]
// Compiles two functions to machine code. Threads use them to replace and add up lists in a table
// that they share, and each list must always be whole.
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "emitter.hpp"

namespace {

using namespace asmjit::x86;

constexpr std::size_t list_count = 64;
constexpr int list_length = 100;

// A link holds its number in a box, which is an array of one slot.
struct Link {
  tenure_slot box;
  tenure_slot next;
};
struct Slots {
  std::size_t length;
  tenure_slot first;
};

struct Program {
  const tenure_type* link_type;
  const tenure_type* slots_type;
  tenure_root table{};  // The code has its cell's address in it, and loads the table from there.
};

Mem member(const Gp& object, std::size_t offset) {
  return qword_ptr(object, static_cast<int>(offset));
}

// Leaves the table in r14, and the slot whose index is the first argument as the result.
Mem emit_table_slot(Assembler& code, jit::Emitter& emit, const Program& program) {
  code.mov(rax, reinterpret_cast<std::uintptr_t>(program.table.cell));
  emit.load(qword_ptr(rax));
  code.mov(r14, rax);
  return qword_ptr(r14, rbx, 3, offsetof(Slots, first));
}

// replace(index, count) stores a new list of the numbers up to `count`, and returns it.
void emit_replace(Assembler& code, jit::Emitter& emit, const Program& program) {
  const asmjit::Label next = code.newLabel();
  const asmjit::Label end = code.newLabel();
  const auto allocate_into = [&](const Gp& object, const tenure_type* type, std::size_t length) {
    emit.allocate(type, length);
    code.test(rax, rax);
    code.jz(end);
    code.mov(object, rax);
  };
  code.xor_(r12, r12);
  code.bind(next);
  allocate_into(r14, program.slots_type, 1);
  code.lea(r13, ptr(rbp, rbp, 0, 1));  // As tenure_from_immediate() does.
  emit.store(member(r14, offsetof(Slots, first)), r13);
  allocate_into(r13, program.link_type, 0);
  emit.store(member(r13, offsetof(Link, box)), r14);
  emit.store(member(r13, offsetof(Link, next)), r12);
  code.mov(r12, r13);
  code.dec(rbp);
  code.jnz(next);
  emit.store(emit_table_slot(code, emit, program), r12);
  code.mov(rax, r12);
  code.bind(end);
}

// add_up(index) returns the sum of a list.
void emit_add_up(Assembler& code, jit::Emitter& emit, const Program& program) {
  const asmjit::Label next = code.newLabel();
  const asmjit::Label end = code.newLabel();
  code.xor_(rbp, rbp);
  emit.load(emit_table_slot(code, emit, program));
  code.bind(next);
  code.mov(r12, rax);
  code.test(r12, r12);
  code.jz(end);
  emit.poll();
  emit.load(member(r12, offsetof(Link, box)));
  emit.load(member(rax, offsetof(Slots, first)));
  code.sar(rax, 1);
  code.add(rbp, rax);
  emit.load(member(r12, offsetof(Link, next)));
  code.jmp(next);
  code.bind(end);
  code.mov(rax, rbp);
}

void require(bool succeeded, const char* what = nullptr) {
  if (succeeded) return;
  std::fprintf(stderr, "tenure-jit: %s\n", what != nullptr ? what : tenure_last_error());
  std::_Exit(1);
}

using Function = long (*)(std::size_t index, long argument);

Function compile(asmjit::JitRuntime& runtime, const Program& program,
                 decltype(&emit_add_up) emit_body) {
  const tenure_jit_description* tenure = tenure_jit_describe(TENURE_JIT_VERSION);
  require(tenure != nullptr);
  asmjit::CodeHolder holder;
  holder.init(runtime.environment());
  Assembler code{&holder};
  jit::Emitter emit{code, *tenure};
  emit_body(code, emit, program);
  emit.finish();
  Function function = nullptr;
  require(runtime.add(&function, &holder) == asmjit::kErrorOk, "the code cannot be assembled");
  return function;
}

Program define_program() {
  const std::size_t slots[] = {offsetof(Link, box), offsetof(Link, next)};
  tenure_type_spec link{};
  link.name = "link";
  link.size = sizeof(Link);
  link.slot_offsets = slots;
  link.slot_count = 2;
  link.plain_data = true;  // Otherwise each one would take a call.
  tenure_type_spec array{};
  array.name = "slots";
  array.size = offsetof(Slots, first);
  array.element_size = sizeof(tenure_slot);
  array.elements_are_slots = true;
  Program program{tenure_define_type(&link), tenure_define_type(&array)};
  require(program.link_type != nullptr && program.slots_type != nullptr);
  const void* table = tenure_make_array(program.slots_type, list_count);
  require(table != nullptr && tenure_root_set_pointer(&program.table, table) == TENURE_OK);
  return program;
}

}  // namespace

int main(int count, char** arguments) {
  const long thread_count = count > 1 ? std::atol(arguments[1]) : 4;
  const long rounds = count > 2 ? std::atol(arguments[2]) : 10'000;
  require(count <= 3 && thread_count > 0 && thread_count <= 1000 && rounds > 0,
          "usage: tenure-jit [THREADS [ROUNDS]]");
  tenure_heap* heap = tenure_heap_create(nullptr);
  require(heap != nullptr);
  Program program = define_program();
  asmjit::JitRuntime runtime;
  const Function replace = compile(runtime, program, &emit_replace);
  const Function add_up = compile(runtime, program, &emit_add_up);

  for (std::size_t index = 0; index < list_count; ++index)
    require(replace(index, list_length) != 0);
  std::vector<std::thread> threads;
  for (long id = 0; id < thread_count; ++id) {
    threads.emplace_back([&, id] {
      for (auto turn = static_cast<std::size_t>(id);
           turn < static_cast<std::size_t>(id + 8 * rounds); ++turn) {
        require(replace(turn * 7 % list_count, list_length) != 0);
        require(add_up(turn * 11 % list_count, 0) == list_length * (list_length + 1) / 2,
                "a list is damaged");
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  tenure_statistics statistics;
  tenure_get_statistics(heap, &statistics, sizeof statistics);
  std::printf("every list stayed whole through %llu collections\n",
              static_cast<unsigned long long>(statistics.collections));
  tenure_root_release(&program.table);
  tenure_heap_destroy(heap);
}
