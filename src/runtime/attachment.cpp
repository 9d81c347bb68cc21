#include "runtime/attachment.hpp"

#include <pthread.h>

#include <memory>
#include <new>
#include <utility>

#include "base/report.hpp"
#include "platform/doorbell.hpp"
#include "platform/known_threads.hpp"
#include "platform/last_thread.hpp"
#include "runtime/preemption.hpp"
#include "runtime/runtime.hpp"
#include "runtime/runtimes.hpp"

namespace tenure::gc {
namespace {

struct Attachment {
  explicit Attachment(Runtime& runtime) : mutator{runtime} {}

  [[nodiscard]] bool is_to(const Runtime& runtime) const {
    return !mutator.is_evicted() && &mutator.runtime() == &runtime;
  }
  void set_depth(unsigned calls) {
    depth = calls;
    mutator.set_guest(calls == 0);
  }

  Mutator mutator;
  unsigned depth = 0;      // The calls to attach() that have not been undone.
  bool is_by_use = false;  // It lasts until the thread or the heap ends.
  Attachment* outer = nullptr;
};

constinit thread_local Attachment* innermost = nullptr;

// `link` points at the attachment, from `innermost` or from the one inside it.
void leave(Attachment*& link) {
  const std::unique_ptr<Attachment> attachment{link};
  link = attachment->outer;
  Mutator& mutator = attachment->mutator;
  if (Mutator::running() == &mutator) mutator.stop_running();
  blocking([&] { mutator.world().remove(mutator); });
  if (&link == &innermost && innermost != nullptr && innermost->mutator.is_suspended()) {
    innermost->mutator.resume();
  }
}

// A key's destructor runs after those of thread_local objects, which may still use the heap.
void detach_at_thread_exit() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    const auto leave_all = [](void* own_key) {
      const InLibrary inside;
      // Without barriers, nothing would attach the thread again for the destructors of later keys.
      static thread_local bool has_let_others_go = false;
      if (innermost != nullptr && !innermost->mutator.world().has_barriers() &&
          !std::exchange(has_let_others_go, true) &&
          pthread_setspecific(*static_cast<pthread_key_t*>(own_key), own_key) == 0) {
        return;
      }
      while (innermost != nullptr) leave(innermost);
      forget_this_thread();
      doorbell::mend();  // The thread may have been cancelled.
    };
    if (pthread_key_create(&created, leave_all) != 0) throw std::bad_alloc{};
    return created;
  }();
  if (pthread_setspecific(key, &key) != 0) throw std::bad_alloc{};
  // As roots, these would keep the thread's latest object, and words from an interrupter's stack.
  remember_this_thread({Range::sized(address_of(&tenure_detail_self), sizeof tenure_detail_self),
                        Interruptible::own_memory()});
}

Attachment** find(const Runtime& runtime) {
  Attachment** link = &innermost;
  while (*link != nullptr && !(*link)->is_to(runtime)) link = &(*link)->outer;
  return *link != nullptr ? link : nullptr;
}

// One that is inside blocking() stays until that returns.
void forget_destroyed_heaps() {
  while (innermost != nullptr && innermost->mutator.is_evicted() &&
         !innermost->mutator.is_blocking()) {
    leave(innermost);
  }
}

void enter(Runtime& runtime, unsigned depth) {
  enable_preemption();
  detach_at_thread_exit();
  note_program_thread();
  forget_destroyed_heaps();
  Mutator* const outer = Mutator::running();
  auto attachment = std::make_unique<Attachment>(runtime);
  attachment->set_depth(depth);
  attachment->is_by_use = depth == 0;
  if (outer != nullptr) outer->suspend();
  try {
    runtime.world().add(attachment->mutator);
  } catch (...) {
    if (outer != nullptr) outer->resume();
    throw;
  }
  attachment->outer = innermost;
  innermost = attachment.release();
}

}  // namespace

void attach(Runtime& runtime) {
  if (Mutator::running() != nullptr && innermost->is_to(runtime)) {
    return innermost->set_depth(innermost->depth + 1);
  }
  enter(runtime, 1);
  innermost->mutator.start_running();
}

Mutator* attach_by_use() {
  if (innermost != nullptr && innermost->mutator.is_preempted()) {
    innermost->mutator.end_preemption();
    if (Mutator* mutator = Mutator::running()) {
      if (mutator->is_adrift()) mutator->rejoin();
      return mutator;
    }
  }
  if (current_runtime() != nullptr || World::is_held_by_this_thread()) return nullptr;
  if (!with_only_runtime([](Runtime& runtime) { enter(runtime, 0); })) return nullptr;
  innermost->mutator.start_running();
  return Mutator::running();
}

bool detach(Runtime& runtime) {
  Attachment** link = find(runtime);
  if (link == nullptr) return false;
  // A thread may also end an attachment that it got by use.
  if ((*link)->depth > ((*link)->is_by_use ? 0 : 1)) {
    (*link)->set_depth((*link)->depth - 1);
  } else {
    leave(*link);
  }
  return true;
}

void detach_for_good(Runtime& runtime) {
  while (Attachment** link = find(runtime)) leave(*link);
  if (runtime.world().size() != 0) {
    runtime.inspect([](const WorldStopped& stopped) { stopped.evict_guests(); });
  }
  TENURE_CHECK(runtime.world().size() == 0,
               "a heap is being destroyed while another thread is still attached to it");
}

Runtime* current_runtime() {
  if (innermost == nullptr || innermost->mutator.is_evicted()) return nullptr;
  return &innermost->mutator.runtime();
}

}  // namespace tenure::gc
