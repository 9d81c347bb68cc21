#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/address.hpp"
#include "platform/threads.hpp"

namespace tenure::gc {

/// A lock that serves threads in order of arrival, and whose holder can see that others wait.
class Turn {
 public:
  void lock() {
    const std::uint64_t ticket = next_ticket_.fetch_add(1);
    const auto is_served = [&] { return serving_.load() == ticket; };
    if (ticket - serving_.load() <= 1) {
      call_for(ticket).spin_until(is_served);
    } else {
      call_for(ticket).wait_until(is_served);
    }
  }
  [[nodiscard]] bool try_lock() {
    std::uint64_t ticket = serving_.load();
    return next_ticket_.compare_exchange_strong(ticket, ticket + 1);
  }
  void unlock() { call_for(serving_.fetch_add(1) + 1).notify(); }

  /// How many threads hold it or wait for it.
  [[nodiscard]] std::uint64_t queue_length() const {
    const std::uint64_t serving = serving_.load(std::memory_order_relaxed);
    return next_ticket_.load(std::memory_order_relaxed) - serving;
  }

  /// In the child of a fork, where only the caller can be holding it.
  void forget_others(bool is_held) { next_ticket_.store(serving_.load() + (is_held ? 1 : 0)); }

 private:
  // Each ticket has a signal that it seldom shares, so a handover wakes only the next in line.
  [[nodiscard]] Signal& call_for(std::uint64_t ticket) const {
    static constinit std::array<Signal, 512> calls;
    return calls[(address_of(this) + ticket) % calls.size()];
  }

  std::atomic<std::uint64_t> next_ticket_{0};
  std::atomic<std::uint64_t> serving_{0};
};

}  // namespace tenure::gc
