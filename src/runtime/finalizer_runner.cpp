#include "runtime/finalizer_runner.hpp"

#include <utility>

#include "base/report.hpp"
#include "runtime/barriers.hpp"
#include "runtime/preemption.hpp"

namespace tenure::gc {
namespace {

// A finalizer may be waiting for a lock that the waiting thread holds.
constexpr Duration finalizer_patience = std::chrono::milliseconds{250};

// A finalizer must not wait for itself.
constinit thread_local bool is_finalizing = false;

}  // namespace

FinalizerRunner::FinalizerRunner(Finalizers& finalizers,
                                 std::function<void(FunctionRef<void()>)> while_attached)
    : finalizers_{finalizers},
      while_attached_{std::move(while_attached)},
      thread_{"tenure-finalize", [this] { serve(); }} {}

std::size_t FinalizerRunner::run_due() {
  Mutator& mutator = *Mutator::running();
  const bool was_finalizing = std::exchange(is_finalizing, true);
  std::size_t count = 0;
  for (; const std::optional<Finalizers::Entry> entry = finalizers_.take_due(); ++count) {
    void* object = pointer_at(load_and_shade(mutator, entry->object).payload());
    {
      const InProgram outside;
      entry->finalizer(object, entry->context);
    }
    tenure_keep_alive(object);
    run_count_.fetch_add(1, std::memory_order_relaxed);
    mutator.poll();
  }
  is_finalizing = was_finalizing;
  has_run_.notify();
  return count;
}

void FinalizerRunner::serve() {
  if (finalizers_.due_count() == 0) return;
  const InLibrary inside;
  is_serving_.store(true);
  if (!if_memory_allows([&] { while_attached_([&] { run_due(); }); })) {
    warn("the finalizer thread has no memory to attach with; it will try again");
  }
  leavings_.fetch_add(1);
  is_serving_.store(false);
  has_run_.notify();
}

void FinalizerRunner::note_collection() {
  if (finalizers_.due_count() == 0) return;
  if (thread_.is_started() || lost_thread_in_fork_) thread_.wake();
}

bool FinalizerRunner::is_behind_by(std::size_t bytes) const {
  return thread_.is_started() && finalizers_.due_bytes() > bytes &&
         stuck_at_.load() != run_count_.load();
}

bool FinalizerRunner::wait_for_thread() {
  const std::uint64_t first = run_count_.load();
  // Only for those due now, since other threads may keep the queue full.
  const std::uint64_t last = finalizers_.ever_due();
  const auto is_done = [&] {
    return run_count_.load() >= last && (!is_serving_.load() || finalizers_.ever_due() != last);
  };
  if (is_done() || !thread_.is_started() || thread_.is_stopping() || is_finalizing) return false;
  for (std::uint64_t seen = first; !has_run_.wait_until(is_done, finalizer_patience);) {
    if (std::exchange(seen, run_count_.load()) != run_count_.load()) continue;
    stuck_at_.store(seen);
    break;
  }
  return true;
}

void FinalizerRunner::forget_threads() {
  // Those that other threads were running will never end.
  run_count_.store(finalizers_.ever_due() - finalizers_.due_count());
  is_serving_.store(false);
  if (thread_.is_started()) lost_thread_in_fork_ = true;
  thread_.forget_thread();
}

}  // namespace tenure::gc
