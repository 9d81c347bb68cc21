#include "platform/stack.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <new>

#include "base/report.hpp"
#include "base/units.hpp"
#include "platform/sanitizer.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

// The kernel puts these random bytes on the first stack, above every frame.
Range first_stack_without_proc() {
  constexpr std::size_t most_bytes = 64 * GiB;
  const Address top = round_down(getauxval(AT_RANDOM), word_bytes);
  rlimit limit{most_bytes, most_bytes};
  getrlimit(RLIMIT_STACK, &limit);
  return {saturating_subtract(top, std::min<std::size_t>(limit.rlim_cur, most_bytes)), top};
}

Range ask_for_own_stack() {
  pthread_attr_t attributes;
  if (const int error = pthread_getattr_np(pthread_self(), &attributes)) {
    // For the first thread alone, the C library reads /proc, and needs a descriptor.
    if (error == ENOMEM || gettid() != getpid()) throw std::bad_alloc{};
    return first_stack_without_proc();
  }
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return Range::sized(address_of(lowest), bytes);
}

// The first thread's stack is mapped only as far as it has ever grown. msync(2) fails for a range
// that is not all mapped, and otherwise does nothing here.
Address lowest_mapped(Range stack) {
  const std::size_t page_bytes = system_page_bytes();
  Address lowest = round_down(stack.end, page_bytes);
  for (std::size_t step = std::bit_floor(stack.size()); step >= page_bytes; step /= 2) {
    if (lowest - stack.begin >= step && syscall(SYS_msync, lowest - step, step, MS_ASYNC) == 0) {
      lowest -= step;
    }
  }
  return lowest;
}

}  // namespace

CallStack CallStack::of_this_thread() {
  // Asking costs a read of /proc on the main thread, so each thread asks once.
  static thread_local Range memory;
  if (memory.empty()) {
    memory = ask_for_own_stack();
    // The main thread's stack grows further if the program raises its limit.
    if (gettid() == getpid()) memory.begin = std::min(memory.begin, memory.end - 128 * MiB);
  }
  return CallStack{memory};
}

[[gnu::noinline]] void CallStack::with_registers_saved(FunctionRef<void()> body) {
  __builtin_unwind_init();  // Makes this frame save every register that a callee must preserve.
  record_depth_and_run(body);
  asm volatile("" ::: "memory");  // A tail call would pop those registers first.
}

[[gnu::noinline]] void CallStack::record_depth_and_run(FunctionRef<void()> body) {
  deepest_ = address_of(__builtin_frame_address(0));
  signal_frames_ = {};
  fake_stack_ = sanitizer::current_fake_stack();
  TENURE_CHECK(memory_.contains(deepest_),
               "this thread runs on an unknown stack; switch fibers with tenure_fiber_switch()");
  body();
}

// The kernel has saved every register below the interrupted frame's red zone. The handler's own
// frames are left out if possible: they lie so deep that stale words in them last very long.
bool CallStack::with_interrupted_frames(const InterruptedState& state, bool may_be_read_whole,
                                        FunctionRef<void()> body) {
  const Address here = address_of(__builtin_frame_address(0));
  stack_t alternate{};
  if (sigaltstack(nullptr, &alternate) != 0 || (alternate.ss_flags & SS_ONSTACK) == 0) {
    if (!memory_.contains(here)) return false;
    with_registers_saved([&] {
      if (Range{here, memory_.end}.contains(state.registers)) {
        deepest_ = state.registers;
        signal_frames_ = state.call_arguments;
      }
      body();
    });
    return true;
  }
  if (!may_be_read_whole) return false;
  // Nothing says how deep this stack was when a handler of the program's left it.
  deepest_ = lowest_mapped(memory_);
  signal_frames_ = {here, address_of(alternate.ss_sp) + alternate.ss_size};
  fake_stack_ = sanitizer::current_fake_stack();
  body();
  return true;
}

void CallStack::scan(RangeVisitor visit) const {
  for (const Range used : {Range{deepest_, memory_.end}, signal_frames_}) {
    if (used.empty()) continue;
    visit(used);
    if (fake_stack_ == nullptr) continue;
    for (Address at = used.begin; at + word_bytes <= used.end; at += word_bytes) {
      visit(sanitizer::fake_frame_at(fake_stack_, peek(at)));
    }
  }
}

// A sanitizer would pad the array, or move it off the stack.
[[gnu::noinline, gnu::no_sanitize_address]] void wipe_returned_frames() {
  std::array<std::byte, 2 * KiB> frames;
  explicit_bzero(&frames, sizeof frames);
}

}  // namespace tenure::gc
