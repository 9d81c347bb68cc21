#include "runtime/finalizer_thread.hpp"

#include <unistd.h>

#include <utility>

#include "base/report.hpp"
#include "runtime/barriers.hpp"
#include "runtime/preemption.hpp"

namespace tenure::gc {
namespace {

constinit thread_local bool is_finalizing = false;
constinit thread_local FinalizerThread* own_finalizer_thread = nullptr;

}  // namespace

void run_finalizer(const Finalizers::Entry& entry) {
  Mutator& mutator = *Mutator::running();
  void* object = pointer_at(load_and_shade(mutator, entry.object).payload());
  const bool was_finalizing = std::exchange(is_finalizing, true);
  {
    const InProgram outside;
    entry.finalizer(object, entry.context);
  }
  is_finalizing = was_finalizing;
  tenure_keep_alive(object);
  mutator.poll();
}

bool is_in_finalizer() { return is_finalizing; }

// It is counted first, so that no round which answers it can miss its share.
FinalizerThread::Permit::Permit(FinalizerThread& thread, Share share)
    : thread_{thread}, holders_{thread.permits_[static_cast<std::size_t>(share)]} {
  holders_.fetch_add(1);
  request_ = thread_.request();
}

bool FinalizerThread::Permit::wait_for_answer(Duration timeout) const {
  return thread_.has_answered_.wait_until([&] { return thread_.answered_.load() >= request_; },
                                          timeout);
}

FinalizerThread::Excuse::Excuse() {
  if (own_finalizer_thread != nullptr) own_finalizer_thread->excuses_.fetch_add(1);
}

FinalizerThread::Excuse::~Excuse() {
  if (own_finalizer_thread != nullptr) own_finalizer_thread->excuses_.fetch_sub(1);
}

void FinalizerThread::note_awaited_lock(const void* word) {
  if (own_finalizer_thread != nullptr) own_finalizer_thread->awaited_lock_.store(word);
}

bool FinalizerThread::run_freely() {
  if (!service_.wake()) return false;
  runs_freely_.store(true);
  return true;
}

std::uint64_t FinalizerThread::request() {
  const std::uint64_t number = requested_.fetch_add(1) + 1;
  service_.wake();
  return number;
}

void FinalizerThread::catch_up() {
  is_catching_up_.store(true);
  request();
}

FinalizerThread::Activity FinalizerThread::activity() const {
  // The count first, so that the finalizer is not that of an earlier call.
  const std::uint64_t calls_ended = calls_ended_.load();
  return {calls_ended, excuses_.load() == 0 ? running_.load() : nullptr, awaited_lock_.load(),
          thread_id_.load()};
}

void FinalizerThread::serve() {
  const std::uint64_t request = requested_.load();
  if (request == answered_.load()) return;
  const InLibrary inside;
  own_finalizer_thread = this;
  thread_id_.store(gettid());
  is_in_round_.store(true);
  const std::uint64_t calls_before = calls_ended_.load();
  bool is_answered = true;
  if (!if_memory_allows([&] { work_.while_attached([&] { is_answered = run_round(); }); }) &&
      !std::exchange(has_warned_, true)) {
    warn("the finalizer thread has no memory to attach with; it will try again");
  }
  if (calls_ended_.load() != calls_before) leavings_.fetch_add(1);
  is_in_round_.store(false);
  if (is_answered) answered_.store(request);
  has_answered_.notify();
}

// Returns false if it was cut short for want of a permit.
bool FinalizerThread::run_round() {
  for (std::size_t left = work_.finalizers.due_count(); left > 0; --left) {
    const std::optional<Share> share = permitted_share();
    const std::optional<Finalizers::Entry> entry = take(share);
    if (!entry) {
      stop_catching_up();
      return share.has_value();
    }
    run(*entry);
  }
  if (!work_.finalizers.has_postponed()) stop_catching_up();
  return true;
}

void FinalizerThread::run(const Finalizers::Entry& entry) {
  if (!runs_freely_.load()) work_.ran_unasked.fetch_add(1, std::memory_order_relaxed);
  // Release: whoever sees this call sees the count of those before it.
  running_.store(entry.finalizer, std::memory_order_release);
  run_finalizer(entry);
  running_.store(nullptr, std::memory_order_relaxed);  // The new count publishes it.
  calls_ended_.fetch_add(1);
}

std::optional<FinalizerThread::Share> FinalizerThread::permitted_share() const {
  if (runs_freely_.load()) return Share::all;
  for (const Share share : {Share::all, Share::all_but_blockers, Share::none}) {
    if (is_permitted(share)) return share;
  }
  return std::nullopt;
}

std::optional<Finalizers::Entry> FinalizerThread::take(std::optional<Share> share) {
  if (!share) return is_catching_up_.load() ? work_.finalizers.take_postponed() : std::nullopt;
  if (share == Share::none) return std::nullopt;
  const std::optional<Finalizers::Entry> entry = work_.finalizers.take_due(
      [&](tenure_finalizer finalizer) { return work_.blockers.contains(finalizer); });
  return entry || share != Share::all ? entry : work_.finalizers.take_postponed();
}

void FinalizerThread::forget_thread() {
  for (std::atomic<unsigned>& holders : permits_) holders.store(0);
  is_catching_up_.store(false);
  is_in_round_.store(false);
  running_.store(nullptr);
  excuses_.store(0);
  if (own_finalizer_thread == this) own_finalizer_thread = nullptr;
  service_.forget_thread();
}

}  // namespace tenure::gc
