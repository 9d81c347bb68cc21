// Threads, their stacks, and the allocation lock.
#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <csignal>

#include "libgc/entry.hpp"
#include "runtime/attachment.hpp"

namespace tenure::libgc {
namespace {

/// Lies on the creator's stack, and so keeps the argument until the new thread is attached.
struct Launch {
  Call body;
  void* argument;
  bool is_joinable;
  std::atomic<bool> is_taken{false};
};
// Not part of a Launch, which may be gone as soon as it is taken.
constinit Signal launch_taken;

void keep_result(void* result) {
  in_library([&](Process& process) { process.thread_results().keep(pthread_self(), result); });
}

void* run_launched(void* pointer) {
  auto& launch = *static_cast<Launch*>(pointer);
  Call body = nullptr;
  void* argument = nullptr;
  in_library([&](Process& process) {
    own_member->is_registered = true;
    if (launch.is_joinable) process.thread_results().expect(pthread_self());
    body = launch.body;
    argument = launch.argument;
    launch.is_taken.store(true);
    launch_taken.notify();
  });
  void* result = body(argument);
  keep_result(result);
  return result;
}

template <class Release>
int release_thread(pthread_t thread, Release release) {
  std::uint64_t serial = 0;
  in_library([&](Process& process) { serial = process.thread_results().latest_serial(); });
  const int error = release();
  if (error == 0)
    in_library([&](Process& process) { process.thread_results().forget(thread, serial); });
  return error;
}

Member& this_member() {
  if (own_member == nullptr) in_library([](Process&) {});
  return *own_member;
}

}  // namespace

LIBGC_API void GC_start_mark_threads() { settings.allows_workers.store(true); }
// Any thread may register at any time, so this is all that is left of it.
LIBGC_API void GC_allow_register_threads() __attribute__((alias("GC_start_mark_threads")));

// The whole of the thread's own stack is read, wherever the client says that it ends.
LIBGC_API int GC_register_my_thread(const StackBase* stack) {
  Member& member = this_member();
  if (std::exchange(member.is_registered, true)) return duplicate;
  member.stack_end.store(address_of(stack->end));
  return success;
}

LIBGC_API int GC_unregister_my_thread() {
  if (own_member == nullptr) return success;  // Its exit has done so already.
  TENURE_CHECK(Mutator::running() != nullptr,
               "GC_unregister_my_thread() was called inside GC_do_blocking()");
  in_library([](Process& process) { detach(process.runtime()); });
  return success;
}

LIBGC_API int GC_thread_is_registered() {
  return own_member != nullptr && own_member->is_registered ? 1 : 0;
}

LIBGC_API int GC_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, Call body,
                                void* argument) {
  this_member();
  GC_start_mark_threads();
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  Launch launch{body, argument, state == PTHREAD_CREATE_JOINABLE};
  if (const int error = pthread_create(thread, attributes, &run_launched, &launch)) return error;
  launch_taken.wait_until([&] { return launch.is_taken.load(); });
  return 0;
}

LIBGC_API int GC_pthread_join(pthread_t thread, void** result) {
  void* own_copy = nullptr;  // On this stack, wherever the client's variable is.
  const int error = release_thread(thread, [&] { return pthread_join(thread, &own_copy); });
  if (error == 0 && result != nullptr) *result = own_copy;
  return error;
}

LIBGC_API int GC_pthread_detach(pthread_t thread) {
  return release_thread(thread, [&] { return pthread_detach(thread); });
}

LIBGC_API void GC_pthread_exit(void* result) {
  keep_result(result);
  pthread_exit(result);
}

// These need no care here. No program can block the signal that stops threads, a cancelled thread
// detaches as any other does, and a pause can read the loader's list at any time.
LIBGC_API int GC_pthread_sigmask(int how, const sigset_t* signals, sigset_t* before) {
  return pthread_sigmask(how, signals, before);
}
LIBGC_API int GC_pthread_cancel(pthread_t thread) { return pthread_cancel(thread); }
LIBGC_API void* GC_dlopen(const char* path, int flags) { return dlopen(path, flags); }

LIBGC_API void* GC_do_blocking(Call call, void* data) {
  void* result = nullptr;
  while_blocked([&] { result = call(data); });
  return result;
}

LIBGC_API void* GC_call_with_gc_active(Call call, void* data) {
  if (this_member().mutator.is_running()) return call(data);
  void* result = nullptr;
  while_active([&] {
    const InProgram outside;
    result = call(data);
  });
  return result;
}

LIBGC_API int GC_get_stack_base(StackBase* stack) {
  TENURE_CHECK(if_memory_allows(
                   [&] { stack->end = pointer_at(CallStack::of_this_thread(true).memory().end); }),
               "out of memory: the thread's stack cannot be found");
  return success;
}

LIBGC_API void* GC_call_with_stack_base(void* (*call)(StackBase*, void*), void* data) {
  StackBase stack{&stack};
  void* result = call(&stack, data);
  asm volatile("" : : "r"(&stack) : "memory");  // A tail call would reuse this frame.
  return result;
}

LIBGC_API void* GC_get_my_stackbottom(StackBase* stack) {
  Member& member = this_member();
  stack->end = Process::get().is_first(member.mutator) ? GC_stackbottom
                                                       : pointer_at(member.stack_end.load());
  return &member;
}

LIBGC_API void GC_set_stackbottom(void* thread, const StackBase* stack) {
  Member* member = thread != nullptr ? static_cast<Member*>(thread) : own_member;
  if (member != nullptr) member->stack_end.store(address_of(stack->end));
  const Process* process = Process::if_started();
  if (process == nullptr || (member != nullptr && process->is_first(member->mutator))) {
    GC_stackbottom = static_cast<char*>(stack->end);
  }
}

LIBGC_API void GC_alloc_lock() { take_allocation_lock().release(); }

LIBGC_API void GC_alloc_unlock() { Process::get().mutex().unlock(); }

LIBGC_API void* GC_call_with_alloc_lock(Call call, void* data) {
  const std::unique_lock lock = take_allocation_lock();
  return call(data);
}

}  // namespace tenure::libgc
