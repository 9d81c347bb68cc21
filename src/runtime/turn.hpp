#pragma once

#include <atomic>
#include <cstdint>

#include "platform/threads.hpp"

namespace tenure::gc {

/// A lock that serves threads in order of arrival, and whose holder can see that others wait.
class Turn {
 public:
  void lock() {
    const std::uint64_t ticket = next_ticket_.fetch_add(1);
    passed_on_.spin_until([&] { return serving_.load() == ticket; });
  }
  [[nodiscard]] bool try_lock() {
    std::uint64_t ticket = serving_.load();
    return next_ticket_.compare_exchange_strong(ticket, ticket + 1);
  }
  void unlock() {
    serving_.fetch_add(1);
    passed_on_.notify();
  }

  /// How many threads hold it or wait for it.
  [[nodiscard]] std::uint64_t queue_length() const {
    const std::uint64_t serving = serving_.load(std::memory_order_relaxed);
    return next_ticket_.load(std::memory_order_relaxed) - serving;
  }

  /// In the child of a fork, where only the caller can be holding it.
  void forget_others(bool is_held) { next_ticket_.store(serving_.load() + (is_held ? 1 : 0)); }

 private:
  std::atomic<std::uint64_t> next_ticket_{0};
  std::atomic<std::uint64_t> serving_{0};
  Signal passed_on_;
};

}  // namespace tenure::gc
