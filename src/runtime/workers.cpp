#include "runtime/workers.hpp"

#include <algorithm>

namespace tenure::gc {

Workers::~Workers() {
  stopping_.store(true);
  job_opened_.notify();
  threads_.clear();
}

void Workers::start(unsigned count) {
  while (threads_.size() + 1 < std::min(count, limit_)) {
    if (threads_.emplace_back(cpus_).start("tenure-worker", [this] { serve(); })) continue;
    threads_.pop_back();  // The job only takes longer.
    return;
  }
}

void Workers::run(unsigned count, Job job) {
  count = std::min(count, limit_);
  if (count <= 1) return job(0);
  if (world_.stop_is_requested()) {
    missed_ = std::max(missed_, count);
  } else {
    start(count);
  }
  const ThreadTime before = thread_time();
  job_ = &job;
  seats_.store({static_cast<std::uint16_t>(count - 1), 0});
  job_opened_.notify(static_cast<int>(count - 1));
  job(0);
  Seats seats = seats_.load();
  while (!seats_.compare_exchange_weak(seats, {0, seats.occupied})) continue;
  seat_left_.spin_until([&] { return seats_.load().occupied == 0; });
  callers_time_ += thread_time() - before;
}

std::size_t Workers::for_each_index(unsigned count, std::size_t size,
                                    FunctionRef<void(std::size_t)> job, StopRequest should_stop) {
  std::atomic<std::size_t> next{0};
  run(static_cast<unsigned>(std::min<std::size_t>(count, size)), [&](unsigned) {
    for (std::size_t index = 0; (index = next.fetch_add(1)) < size;) {
      job(index);
      if (should_stop()) return;
    }
  });
  return std::min(next.load(), size);
}

// Returns the worker's number, or 0 if no seat is free.
unsigned Workers::take_seat() {
  for (Seats seats = seats_.load(); seats.free != 0;) {
    const Seats taken{static_cast<std::uint16_t>(seats.free - 1),
                      static_cast<std::uint16_t>(seats.occupied + 1)};
    if (seats_.compare_exchange_weak(seats, taken)) return seats.free;
  }
  return 0;
}

void Workers::serve() {
  for (;;) {
    unsigned worker = 0;
    job_opened_.spin_until([&] { return (worker = take_seat()) != 0 || stopping_.load(); });
    if (worker == 0) return;
    const ThreadTime before = thread_time();
    (*job_)(worker);
    {
      const std::scoped_lock lock{time_mutex_};
      time_ += thread_time() - before;
    }
    Seats seats = seats_.load();
    while (!seats_.compare_exchange_weak(
        seats, {seats.free, static_cast<std::uint16_t>(seats.occupied - 1)}))
      continue;
    seat_left_.notify();
  }
}

void Workers::forget_threads() {
  for (Thread& thread : threads_) thread.forget();
  threads_.clear();
}

}  // namespace tenure::gc
