#include "platform/doorbell.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include <tenure/detail/inspection_wire.hpp>

#include "platform/code_segment.hpp"
#include "platform/interrupts.hpp"

namespace tenure::gc::doorbell {
namespace {

namespace wire = detail::wire;
static_assert(wire::ring_signal == cancel_signal);

// Set once, before `is_installed` and the handler.
Host bells_host{};
Range code_outside_malloc;
Range any_system_call;  // syscall(), through which the C++ library waits, and glibc's malloc never.
SignalAction bells_action;

std::atomic<bool> is_installed{false};

// These two are used through builtins, as the functions of std::atomic may be instrumented.
bool is_rung = false;
SignalAction::Handler cancellation_handler = nullptr;

TENURE_UNINSTRUMENTED void on_bell_signal(int signal, siginfo_t* info, void* registers) {
  if (info->si_code == wire::ring_code && info->si_timerid == wire::ring_timer_id) {
    __atomic_store_n(&is_rung, true, __ATOMIC_RELAXED);
    interrupt_for_doorbell(registers, info->si_value.sival_int == wire::ring_for_a_sleeper);
  } else if (const auto other = __atomic_load_n(&cancellation_handler, __ATOMIC_ACQUIRE)) {
    // It never returns, so the thread's destructors run with the mask that it is called with.
    change_signal_mask(SIG_SETMASK, SignalContext{registers}.blocked_signals() | set_of(signal));
    other(signal, info, registers);
  }
}

// The C library refuses to handle this signal. But a handler needs its way of returning, which
// debuggers and unwinders know, and it leaves that with any signal that it sets. Linux sends no
// SIGSTKFLT, so that one is set to what it is, and then put back without the trace of that.
SignalAction make_action() {
  const SignalAction original = SignalAction::of(SIGSTKFLT);
  struct sigaction unchanged {};
  sigaction(SIGSTKFLT, nullptr, &unchanged);
  sigaction(SIGSTKFLT, &unchanged, nullptr);
  SignalAction action = SignalAction::of(SIGSTKFLT);
  static_cast<void>(original.install_for(SIGSTKFLT));
  action.handler = on_bell_signal;
  action.flags =
      (action.flags | SA_SIGINFO | SA_RESTART) & ~(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  action.blocked = all_but_faults;
  return action;
}

// A memfd could have a name, but a service's filter may kill for making one.
void put_up_nameplate() {
  void* const memory = mmap(nullptr, wire::nameplate_offset + 1, PROT_NONE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory != MAP_FAILED) munmap(memory, wire::nameplate_offset);
}

void find_code_outside_malloc() {
  constexpr std::size_t most_wrapper_bytes = 48;
  const auto allocator = reinterpret_cast<Address>(&std::malloc);
  const auto wrapper = reinterpret_cast<Address>(&syscall);
  const std::optional<CodeSegment> program = segment_at(getauxval(AT_ENTRY));
  const std::optional<CodeSegment> c_library = segment_at(wrapper);
  if (program && !program->memory.contains(allocator)) code_outside_malloc = program->memory;
  if (c_library && c_library->memory.contains(allocator))
    any_system_call = Range::sized(wrapper, most_wrapper_bytes);
}

// One of the program's handlers may itself have interrupted malloc(). It blocks its own signal.
bool may_be_in_a_handler(const SignalContext& context) {
  return handled_among(context.blocked_signals() & ~c_library_signals) != 0;
}

// glibc's handler is the only one that blocks no other signal. Any other belongs to a copy of this
// library, of which the latest answers. If two threads do this at once, they do the same.
void take_signal() {
  const SignalAction present = SignalAction::of(wire::ring_signal);
  if (present.has_handler()) {
    if (is_installed && present.blocked != 0) return;
    __atomic_store_n(&cancellation_handler, present.handler, __ATOMIC_RELEASE);
  }
  static_cast<void>(bells_action.install_for(wire::ring_signal));
}

}  // namespace

void install(Host host) {
  [[maybe_unused]] static const bool is_first = [&] {
    bells_host = host;
    find_code_outside_malloc();
    bells_action = make_action();
    take_signal();
    put_up_nameplate();
    return is_installed = true;
  }();
  mend();
}

void mend() {
  if (is_installed) take_signal();
}

void answer_if_rung() {
  if (!__atomic_load_n(&is_rung, __ATOMIC_RELAXED)) [[likely]]
    return;
  if (is_installed && __atomic_exchange_n(&is_rung, false, __ATOMIC_RELAXED)) bells_host.answer();
}

void answer_in_handler(const SignalContext& context, bool is_at_rest) {
  if (!__atomic_load_n(&is_rung, __ATOMIC_RELAXED) || !is_installed) return;
  const bool is_clear =
      is_at_rest || any_system_call.contains(context.pc()) ||
      (code_outside_malloc.contains(context.pc()) && !may_be_in_a_handler(context));
  if (is_clear && bells_host.may_answer()) answer_if_rung();
}

}  // namespace tenure::gc::doorbell
