#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <tenure/cpp/heap.hpp>
#include <thread>
#include <vector>

#include "bench/clock.hpp"

namespace tenure::tool {

/// Threads attached to one heap. When one fails, the others are asked to stop.
class Crew {
 public:
  explicit Crew(Heap& heap) : heap_{heap} {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  void start(std::function<void()> job);
  /// Waits for every job, and throws what the first to fail threw.
  void join();

  void request_stop();
  [[nodiscard]] bool should_stop() const { return should_stop_.load(std::memory_order_relaxed); }
  /// Lets collections proceed meanwhile.
  void sleep_until_stop() const;

 private:
  void wait_for_threads();

  Heap& heap_;
  std::vector<std::thread> threads_;
  std::atomic<bool> should_stop_ = false;
  std::atomic_flag has_failed_;
  std::exception_ptr failure_;  // Written by whoever set `has_failed_`, and read after the join.
};

/// Sleeps, and lets collections proceed meanwhile.
void nap(Seconds duration);

}  // namespace tenure::tool
