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
#include "platform/system_call.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t largest_stack_bytes = 64 * GiB;

// The kernel puts these random bytes on the first stack, above every frame.
Address top_of_first_stack() { return round_down(getauxval(AT_RANDOM), word_bytes); }

Range first_stack_without_proc() {
  const Address top = top_of_first_stack();
  rlimit limit{largest_stack_bytes, largest_stack_bytes};
  getrlimit(RLIMIT_STACK, &limit);
  return {saturating_subtract(top, std::min<std::size_t>(limit.rlim_cur, largest_stack_bytes)),
          top};
}

// msync(2) fails for a range that is not all mapped, and otherwise does nothing here.
bool is_mapped(Range range) {
  const Address begin = round_down(range.begin, system_page_bytes());
  return begin < range.end && system_call(SYS_msync, begin, range.end - begin, MS_ASYNC) == 0;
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

// The first thread's stack is mapped only as far as it has ever grown.
Address lowest_mapped(Range stack) {
  const std::size_t page_bytes = system_page_bytes();
  Address lowest = round_down(stack.end, page_bytes);
  for (std::size_t step = std::bit_floor(stack.size()); step >= page_bytes; step /= 2) {
    if (lowest - stack.begin >= step && is_mapped({lowest - step, lowest})) {
      lowest -= step;
    }
  }
  return lowest;
}

}  // namespace

CallStack CallStack::of_this_thread(bool may_stray) {
  // No limit tells the first stack from another: a program may raise it, and with none, the C
  // library counts in addresses that malloc may take. But the kernel keeps a hole below that stack.
  const Address top = top_of_first_stack();
  if (may_stray && is_mapped({address_of(__builtin_frame_address(0)), top})) {
    CallStack first{{top, top}};
    first.may_stray_ = first.grows_ = true;
    return first;
  }
  // Asking costs a read of /proc on the main thread, so each thread asks once.
  static thread_local Range memory;
  if (memory.empty()) {
    memory = ask_for_own_stack();
    // The main thread's stack grows further if the program raises its limit.
    if (gettid() == getpid()) memory.begin = std::min(memory.begin, memory.end - 128 * MiB);
  }
  CallStack stack{memory};
  stack.may_stray_ = may_stray;
  return stack;
}

bool CallStack::holds(Address frame) {
  if (grows_ && frame < memory_.begin && is_mapped({frame, memory_.end})) {
    memory_.begin = round_down(frame, system_page_bytes());
  }
  return memory_.contains(frame);
}

Address CallStack::lowest_used() const {
  return lowest_mapped(
      grows_ ? Range{saturating_subtract(memory_.end, largest_stack_bytes), memory_.end} : memory_);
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
  TENURE_CHECK(holds(deepest_) || may_stray_,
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
    if (!holds(here) && !may_stray_) return false;
    with_registers_saved([&] {
      if (memory_.contains(here) && Range{here, memory_.end}.contains(state.registers)) {
        deepest_ = state.registers;
        signal_frames_ = state.call_arguments;
      }
      body();
    });
    return true;
  }
  if (!may_be_read_whole) return false;
  // Nothing says how deep this stack was when a handler of the program's left it.
  deepest_ = lowest_used();
  memory_.begin = std::min(memory_.begin, deepest_);
  signal_frames_ = {here, address_of(alternate.ss_sp) + alternate.ss_size};
  fake_stack_ = sanitizer::current_fake_stack();
  body();
  return true;
}

std::optional<Address> CallStack::stray_depth() const {
  const bool is_own = deepest_ == memory_.end || memory_.contains(deepest_);
  return is_own ? std::nullopt : std::optional{deepest_};
}

void CallStack::scan(RangeVisitor visit) const {
  const Address deepest = stray_depth() ? lowest_used() : deepest_;
  for (const Range used : {Range{deepest, memory_.end}, signal_frames_}) {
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
