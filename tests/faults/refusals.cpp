// The linker sends the library's requests through the functions here.
#include "faults/refusals.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <new>

#include "faults/malloc_watch.hpp"

namespace tenure::test {
namespace {

struct Gate {
  std::atomic<long> until_refusal{0};
  std::atomic<long> refusals{0};
};
constinit std::array<Gate, 5> gates;

Gate& gate_of(Resource resource) { return gates[static_cast<std::size_t>(resource)]; }

bool refuses(Resource resource) {
  Gate& gate = gate_of(resource);
  const long past = -gate.until_refusal.fetch_sub(1);
  if (past < 0 || past >= gate.refusals) return false;
  errno = ENOMEM;
  return true;
}

}  // namespace

Refusal::Refusal(Resource resource, long granted, long count) : resource_{resource} {
  gate_of(resource).until_refusal = granted;
  gate_of(resource).refusals = count;
}

Refusal::~Refusal() { gate_of(resource_).refusals = 0; }

bool Refusal::has_happened() const { return gate_of(resource_).until_refusal < 0; }

extern "C" {

decltype(mmap) __real_mmap;
decltype(mprotect) __real_mprotect;
decltype(madvise) __real_madvise;
decltype(pthread_create) __real_pthread_create;
void* __real__Znwm(std::size_t bytes);

void* __wrap_mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  if (refuses(Resource::mapping)) return MAP_FAILED;
  return __real_mmap(at, bytes, protection, flags, file, offset);
}

int __wrap_mprotect(void* at, std::size_t bytes, int protection) {
  return refuses(Resource::commit) ? -1 : __real_mprotect(at, bytes, protection);
}

int __wrap_madvise(void* at, std::size_t bytes, int advice) {
  return refuses(Resource::advice) ? -1 : __real_madvise(at, bytes, advice);
}

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                          void* argument) {
  MallocWatch::note_call();
  if (refuses(Resource::thread)) return EAGAIN;
  return __real_pthread_create(thread, attributes, run, argument);
}

void* __wrap__Znwm(std::size_t bytes) {
  if (refuses(Resource::memory)) throw std::bad_alloc{};
  return __real__Znwm(bytes);
}

void* __wrap__ZnwmRKSt9nothrow_t(std::size_t bytes, const std::nothrow_t& /*tag*/) {
  return refuses(Resource::memory) ? nullptr : __real__Znwm(bytes);
}
}

}  // namespace tenure::test
