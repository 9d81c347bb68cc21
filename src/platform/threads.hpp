#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/units.hpp"
#include "platform/cpu_set.hpp"
#include "platform/system_call.hpp"

namespace tenure::gc {

/// Sleeps while `word` holds `expected`, for at most `timeout`. May return early. Keeps `errno`.
void sleep_on(const void* word, std::uint32_t expected, std::optional<Duration> timeout = {});
void wake_sleepers(const void* word, int count);

/// One turn of a wait that should be short. After a few turns it gives up the CPU, which the
/// awaited thread may need.
class Backoff {
 public:
  void wait();
  [[nodiscard]] bool is_spinning() const { return turns_ < spins; }

 private:
  static constexpr unsigned spins = 500;
  unsigned turns_ = 0;
};

/// Wakes threads that wait for a condition on atomics. It has no lock, so it survives a fork.
class Signal {
 public:
  /// Call after making a condition true, for at most this many of the waiters.
  void notify(int most_woken = INT_MAX);

  /// Returns whether `condition` came true before the timeout.
  template <class Condition>
  bool wait_until(Condition condition, std::optional<Duration> timeout = {}) {
    const Instant deadline = timeout ? Clock::now() + *timeout : Instant{};
    for (;;) {
      // Read before the condition, so that a notify() after it keeps us from sleeping.
      const std::uint32_t seen = notifications_.load();
      if (condition()) return true;
      if (timeout && (*timeout = deadline - Clock::now()) <= Duration{}) return false;
      sleepers_.fetch_add(1);
      sleep_on(&notifications_, seen, timeout);
      sleepers_.fetch_sub(1);
    }
  }

  /// The same, for a condition that usually comes true sooner than a sleep and a wake would take.
  template <class Condition>
  bool spin_until(Condition condition, std::optional<Duration> timeout = {}) {
    for (Backoff backoff; backoff.is_spinning(); backoff.wait()) {
      if (condition()) return true;
    }
    return wait_until(condition, timeout);
  }

 private:
  std::atomic<std::uint32_t> notifications_{0};
  std::atomic<std::uint32_t> sleepers_{0};
};

/// While one lives, this thread blocks every signal but those of its own faults.
class SignalsHeld {
 public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();

 private:
  SignalSet before_;
};

/// Creates a thread that does so for good. Those signals are for the program's threads to take.
[[nodiscard]] std::optional<pthread_t> create_thread(void* (*run)(void*), void* argument);

/// One of the library's own threads. It keeps no process alive.
class Thread {
 public:
  /// It runs on the CPUs that the process has now, whichever thread starts it later.
  Thread() : Thread{CpuSet::of_this_process()} {}
  explicit Thread(const CpuSet& cpus) : cpus_{cpus} {}
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() { join(); }

  /// Returns false if the system refuses. `name` has at most 15 characters.
  [[nodiscard]] bool start(const char* name, std::function<void()> body);
  [[nodiscard]] bool is_started() const { return handle_.has_value(); }
  void join();
  /// In the child of a fork, where the thread does not exist.
  void forget() { handle_.reset(); }

 private:
  CpuSet cpus_;
  std::function<void()> body_;
  std::optional<pthread_t> handle_;
};

/// The same kind of thread, for no one to join. A signal's handler may start one, if it has not
/// interrupted the C library. Returns false if the system refuses.
[[nodiscard]] bool start_detached_thread(void (*body)());

struct ThreadTime {
  Duration user{};
  Duration system{};

  [[nodiscard]] Duration total() const { return user + system; }

  ThreadTime& operator+=(ThreadTime other) {
    user += other.user;
    system += other.system;
    return *this;
  }
  friend ThreadTime operator-(ThreadTime later, ThreadTime earlier) {
    return {later.user - earlier.user, later.system - earlier.system};
  }
};

/// The CPU time that this thread has used.
[[nodiscard]] ThreadTime thread_time();

/// That of all the process's threads.
[[nodiscard]] Duration process_time();

[[nodiscard]] std::string thread_name(pthread_t thread);

}  // namespace tenure::gc
