#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "runtime/finalizers.hpp"
#include "runtime/service.hpp"

namespace tenure::gc {

/// Runs the finalizers that are due, on the program's threads or on one of its own.
class FinalizerRunner {
 public:
  /// `while_attached` runs its argument as a mutator, and may throw std::bad_alloc.
  FinalizerRunner(Finalizers& finalizers, std::function<void(FunctionRef<void()>)> while_attached);

  /// The caller must be a running mutator. Returns how many ran.
  std::size_t run_due();

  [[nodiscard]] bool start_thread() { return thread_.wake(); }
  /// A collection has ended.
  void note_collection();

  /// Whether the thread has yet to release this many bytes, and waiting for it could help.
  [[nodiscard]] bool is_behind_by(std::size_t bytes) const;
  /// Waits for those that are due or running now, for as long as the thread makes progress. Says
  /// whether there were any.
  [[nodiscard]] bool wait_for_thread();
  /// Rises whenever objects are let go of: as a finalizer ends, and as the thread leaves the heap.
  /// Until then, its stack may still show the last one.
  [[nodiscard]] std::uint64_t releases() const { return run_count_.load() + leavings_.load(); }

  void stop_thread() { thread_.stop(); }
  /// In the child of a fork.
  void forget_threads();

 private:
  void serve();

  Finalizers& finalizers_;
  std::function<void(FunctionRef<void()>)> while_attached_;
  std::atomic<std::uint64_t> run_count_{0};
  std::atomic<std::uint64_t> leavings_{0};
  std::atomic<bool> is_serving_{false};
  std::atomic<std::uint64_t> stuck_at_{UINT64_MAX};  // The count at which a wait was in vain.
  bool lost_thread_in_fork_ = false;  // The next collection with work for one starts another.
  Signal has_run_;
  Service thread_;
};

}  // namespace tenure::gc
