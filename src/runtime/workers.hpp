#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "platform/threads.hpp"

namespace tenure::gc {

/// Asked now and then whether to leave the rest of a job for later.
using StopRequest = FunctionRef<bool()>;
inline constexpr auto never_stop = [] { return false; };

/// Threads that share a job with the one that calls run(). They start when first needed.
class Workers {
 public:
  using Job = FunctionRef<void(unsigned worker)>;

  /// `limit` counts the caller.
  explicit Workers(unsigned limit) : limit_{limit} {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] unsigned limit() const { return limit_; }

  /// Runs `job` here as worker 0, and on up to `count - 1` other threads. One that wakes after
  /// worker 0 has returned is not waited for, so worker 0 must be able to do the whole job.
  void run(unsigned count, Job job);

  /// Calls `job(index)` for each index below `size`, in order of starting. Returns how many were
  /// done, which is fewer only if it was asked to stop.
  std::size_t for_each_index(unsigned count, std::size_t size, FunctionRef<void(std::size_t)> job,
                             StopRequest should_stop = never_stop);

  /// The CPU time that the other threads have spent on jobs.
  [[nodiscard]] ThreadTime time() const { return time_; }

  /// In the child of a fork.
  void forget_threads();

 private:
  // One word, so that taking a seat and closing the job exclude each other.
  struct alignas(4) Seats {
    std::uint16_t free;
    std::uint16_t occupied;
  };

  void serve();
  [[nodiscard]] unsigned take_seat();

  unsigned limit_;
  CpuSet cpus_ = CpuSet::of_this_process();
  Deque<Thread> threads_;
  const Job* job_ = nullptr;
  std::atomic<Seats> seats_{{0, 0}};
  std::atomic<bool> stopping_{false};
  Signal job_opened_;
  Signal seat_left_;
  std::mutex time_mutex_;
  ThreadTime time_;
};

}  // namespace tenure::gc
