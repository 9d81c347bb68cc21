#include "runtime/attachment.hpp"

#include <pthread.h>

#include <memory>
#include <new>
#include <utility>

#include "base/report.hpp"
#include "platform/last_thread.hpp"
#include "runtime/runtime.hpp"

namespace tenure::gc {
namespace {

struct Attachment {
  explicit Attachment(Runtime& runtime) : mutator{runtime} {}

  Mutator mutator;
  unsigned depth = 1;
  Attachment* outer = nullptr;
};

constinit thread_local Attachment* innermost = nullptr;

// `link` points at the attachment, from `innermost` or from the one inside it.
void leave(Attachment*& link) {
  const std::unique_ptr<Attachment> attachment{link};
  link = attachment->outer;
  Mutator& mutator = attachment->mutator;
  if (Mutator::running() == &mutator) mutator.stop_running();
  blocking([&] { mutator.runtime().world().remove(mutator); });
  if (&link == &innermost && innermost != nullptr && innermost->mutator.is_suspended()) {
    innermost->mutator.resume();
  }
}

// A key's destructor runs after those of thread_local objects, which may still use the heap.
void detach_at_thread_exit() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    const auto leave_all = [](void*) {
      while (innermost != nullptr) leave(innermost);
    };
    if (pthread_key_create(&created, leave_all) != 0) throw std::bad_alloc{};
    return created;
  }();
  if (pthread_setspecific(key, &key) != 0) throw std::bad_alloc{};
}

Attachment** find(const Runtime& runtime) {
  Attachment** link = &innermost;
  while (*link != nullptr && &(*link)->mutator.runtime() != &runtime) link = &(*link)->outer;
  return *link != nullptr ? link : nullptr;
}

}  // namespace

void attach(Runtime& runtime) {
  Mutator* const outer = Mutator::running();
  if (outer != nullptr && &outer->runtime() == &runtime) {
    ++innermost->depth;
    return;
  }
  detach_at_thread_exit();
  note_program_thread();
  auto attachment = std::make_unique<Attachment>(runtime);
  if (outer != nullptr) outer->suspend();
  try {
    runtime.world().add(attachment->mutator);
  } catch (...) {
    if (outer != nullptr) outer->resume();
    throw;
  }
  attachment->outer = innermost;
  innermost = attachment.release();
  innermost->mutator.start_running();
}

bool detach(Runtime& runtime) {
  Attachment** link = find(runtime);
  if (link == nullptr) return false;
  if (--(*link)->depth == 0) leave(*link);
  return true;
}

void detach_for_good(Runtime& runtime) {
  while (Attachment** link = find(runtime)) leave(*link);
  TENURE_CHECK(runtime.world().size() == 0,
               "a heap is being destroyed while another thread is still attached to it");
}

Runtime* current_runtime() {
  return innermost != nullptr ? &innermost->mutator.runtime() : nullptr;
}

}  // namespace tenure::gc
