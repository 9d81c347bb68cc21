#pragma once

#include <atomic>
#include <mutex>

#include "platform/threads.hpp"

namespace tenure::gc {

/// A mutex whose holder can let waiting threads go first. One that only unlocked and locked again
/// would have it back before they woke.
class PoliteMutex {
 public:
  void lock() {
    if (mutex_.try_lock()) return;
    waiters_.fetch_add(1, std::memory_order_relaxed);
    mutex_.lock();
    waiters_.fetch_sub(1, std::memory_order_relaxed);
  }
  [[nodiscard]] bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

  /// Waits only a moment, since a waiter may have no CPU to run on.
  void let_waiters_pass() {
    if (waiters_.load(std::memory_order_relaxed) == 0) return;
    unlock();
    const Instant end = Clock::now() + std::chrono::microseconds{200};
    for (Backoff backoff; waiters_.load(std::memory_order_relaxed) != 0 && Clock::now() < end;) {
      backoff.wait();
    }
    lock();
  }

  /// In the child of a fork.
  void forget_waiters() { waiters_.store(0); }

 private:
  std::mutex mutex_;
  std::atomic<unsigned> waiters_{0};
};

}  // namespace tenure::gc
