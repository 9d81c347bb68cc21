#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <utility>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "platform/threads.hpp"
#include "runtime/world.hpp"

namespace tenure::gc {

/// Asked now and then whether to leave the rest of a job for later.
using StopRequest = FunctionRef<bool()>;
inline constexpr auto never_stop = [] { return false; };

/// Threads that share a job with the one that calls run(). They start when first needed, but
/// never in a pause (no-malloc-in-pause). Only the thread whose turn it is to collect uses them.
class Workers {
 public:
  using Job = FunctionRef<void(unsigned worker)>;

  /// `limit` counts the caller.
  Workers(unsigned limit, const World& world) : limit_{limit}, world_{world} {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] unsigned limit() const { return limit_; }

  /// Before a pause: has threads ready for a job of `count`, as far as the system allows.
  void start(unsigned count);
  /// The same, for the largest job that an earlier pause had too few for.
  void start_missed() { start(std::exchange(missed_, 0)); }

  /// Runs `job` here as worker 0, and on up to `count - 1` other threads. One that wakes after
  /// worker 0 has returned is not waited for, so worker 0 must be able to do the whole job.
  void run(unsigned count, Job job);

  /// Calls `job(index)` for each index below `size`, in order of starting. Returns how many were
  /// done, which is fewer only if it was asked to stop.
  std::size_t for_each_index(unsigned count, std::size_t size, FunctionRef<void(std::size_t)> job,
                             StopRequest should_stop = never_stop);

  /// The CPU time that the other threads have spent on jobs.
  [[nodiscard]] ThreadTime time() const { return time_; }
  /// The CPU time that callers have spent on the jobs that they offered to others.
  [[nodiscard]] ThreadTime callers_time() const { return callers_time_; }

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
  const World& world_;
  unsigned missed_ = 0;
  CpuSet cpus_ = CpuSet::of_this_process();
  Deque<Thread> threads_;
  const Job* job_ = nullptr;
  std::atomic<Seats> seats_{{0, 0}};
  std::atomic<bool> stopping_{false};
  Signal job_opened_;
  Signal seat_left_;
  std::mutex time_mutex_;
  ThreadTime time_;
  ThreadTime callers_time_;
};

}  // namespace tenure::gc
