#include <tenure/c/threads.h>

#include <cerrno>
#include <memory>

#include "api/errors.hpp"
#include "api/heap.hpp"
#include "runtime/attachment.hpp"

using namespace tenure::gc;

struct tenure_fiber {
  CallStack stack;
  Runtime& runtime;
};

namespace {

enum MutexState : std::uint32_t { unlocked, locked, contended };

}  // namespace

tenure_status tenure_attach(tenure_heap* heap) {
  return guarded([&] {
    require(heap != nullptr, "cannot attach to a null heap");
    attach(*heap);
  });
}

tenure_status tenure_detach(tenure_heap* heap) {
  return guarded([&] {
    if (!detach(*heap))
      throw Failure{TENURE_NOT_ATTACHED, "this thread is not attached to that heap"};
  });
}

void tenure_blocking(void (*call)(void*), void* context) {
  // Not blocking(), because the program's own wait may be cancelled.
  Mutator* mutator = Mutator::running();
  if (mutator == nullptr) return call(context);
  int error = errno;
  mutator->while_blocked([&] {
    const InProgram outside;
    errno = error;
    call(context);
    error = errno;
  });
  errno = error;
}

bool tenure_mutex_try_lock(tenure_mutex* mutex) {
  std::uint32_t expected = unlocked;
  return compare_exchange(mutex->state, expected, locked);
}

void tenure_mutex_lock(tenure_mutex* mutex) {
  if (tenure_mutex_try_lock(mutex)) return;
  FinalizerThread::note_awaited_lock(&mutex->state);
  blocking([&] {
    while (__atomic_exchange_n(&mutex->state, contended, __ATOMIC_ACQUIRE) != unlocked) {
      sleep_on(&mutex->state, contended);
    }
  });
  tenure_keep_alive(mutex);  // It may be part of an object, which must not move meanwhile.
}

void tenure_mutex_unlock(tenure_mutex* mutex) {
  if (__atomic_exchange_n(&mutex->state, unlocked, __ATOMIC_RELEASE) == contended) {
    wake_sleepers(&mutex->state, 1);
  }
}

tenure_fiber* tenure_fiber_create(void* lowest, std::size_t bytes) {
  return guarded([&] {
    require(lowest != nullptr && bytes != 0, "a fiber needs a stack");
    const Range stack = Range::sized(address_of(lowest), bytes);
    auto fiber =
        std::make_unique<tenure_fiber>(tenure_fiber{CallStack{stack}, running_mutator().runtime()});
    fiber->runtime.roots().add_fiber(fiber->stack);
    fiber->runtime.world().count_registered_memory(+1);
    return fiber.release();
  });
}

void tenure_fiber_destroy(tenure_fiber* fiber) {
  const InLibrary inside;
  const std::unique_ptr<tenure_fiber> owned{fiber};
  if (!owned) return;
  owned->runtime.roots().remove_fiber(owned->stack);
  owned->runtime.world().count_registered_memory(-1);
}

void tenure_fiber_switch(tenure_fiber* target, void (*swap)(void*), void* context) {
  // It could not be attached once it is on a stack that it has not told of.
  if (Mutator::running() == nullptr) guarded([] { static_cast<void>(attach_by_use()); });
  if (Mutator::running() == nullptr) return swap(context);
  Mutator::switch_stack(target != nullptr ? &target->stack : nullptr, [&] { swap(context); });
}
