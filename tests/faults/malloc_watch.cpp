// The functions here take the place of the C library's, for the whole process.
#include "faults/malloc_watch.hpp"

#include <malloc.h>
#include <sched.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace tenure::test {
namespace {

constinit std::atomic<const MallocWatch*> present_watch{nullptr};
constinit std::atomic<int> watched_calls{0};
constinit thread_local bool is_in_watched_call = false;

}  // namespace

MallocWatch::MallocWatch(gc::FunctionRef<void()> before_call) : before_call_{before_call} {
  present_watch = this;
}

MallocWatch::~MallocWatch() {
  present_watch = nullptr;
  while (watched_calls != 0) sched_yield();
}

void MallocWatch::note_call() {
  if (present_watch == nullptr || is_in_watched_call) return;
  const int error = errno;
  is_in_watched_call = true;
  ++watched_calls;
  if (const MallocWatch* watch = present_watch) watch->before_call_();
  --watched_calls;
  is_in_watched_call = false;
  errno = error;
}

}  // namespace tenure::test

#if !TENURE_UNDER_ASAN && !TENURE_UNDER_TSAN
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

using tenure::test::MallocWatch;

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);
void __libc_free(void* block);

void* malloc(std::size_t bytes) noexcept {
  MallocWatch::note_call();
  return __libc_malloc(bytes);
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  MallocWatch::note_call();
  return __libc_calloc(count, bytes);
}

void* realloc(void* block, std::size_t bytes) noexcept {
  MallocWatch::note_call();
  return __libc_realloc(block, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  MallocWatch::note_call();
  return __libc_memalign(alignment, bytes);
}

void free(void* block) noexcept {
  MallocWatch::note_call();
  __libc_free(block);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif
