#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <utility>

#include "platform/threads.hpp"

namespace tenure::gc {

/// A thread that starts when first woken, and does its work after each wake and each period.
class Service {
 public:
  Service(const char* name, std::function<void()> work, std::optional<Duration> period = {})
      : name_{name}, work_{std::move(work)}, period_{period} {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() { stop(); }

  /// Returns false if the system refuses a thread.
  bool wake();
  /// Waits for the work in hand. The service does nothing afterwards.
  void stop();
  [[nodiscard]] bool is_started() const { return is_started_.load(); }
  [[nodiscard]] bool is_stopping() const { return is_stopping_.load(std::memory_order_relaxed); }
  /// In the child of a fork. If its own thread has forked, that one ends after the work in hand.
  void forget_thread();

 private:
  [[nodiscard]] bool start();
  void serve();

  const char* name_;
  std::function<void()> work_;
  std::optional<Duration> period_;
  std::atomic<unsigned> starters_{0};
  std::atomic<bool> is_started_{false};
  std::atomic<bool> is_wanted_{false};
  std::atomic<bool> is_stopping_{false};
  unsigned forks_ = 0;  // It changes only while the process has one thread.
  Signal changed_;
  Thread thread_;
};

}  // namespace tenure::gc
