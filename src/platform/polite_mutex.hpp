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

  /// Waits only so long, since the child of a fork may count waiters that it does not have.
  void let_waiters_pass() {
    constexpr int most_turns = 1000;
    unlock();
    Backoff backoff;
    for (int turn = 0; turn < most_turns && waiters_.load(std::memory_order_relaxed) != 0; ++turn) {
      backoff.wait();
    }
    lock();
  }

 private:
  std::mutex mutex_;
  std::atomic<unsigned> waiters_{0};
};

}  // namespace tenure::gc
