#pragma once

#include <pthread.h>
#include <sched.h>

#include <array>

namespace tenure {

/// CPUs that a thread may run on.
class CpuSet {
 public:
  static constexpr unsigned most_cpus = 8192;  ///< Linux cannot be built for more.

  /// Those of the main thread and of this one, so that one pinned thread hides none.
  [[nodiscard]] static CpuSet of_this_process();

  [[nodiscard]] unsigned count() const;

  /// Adds these to the CPUs of a thread that this one has just started.
  void grant_to(pthread_t started) const;

 private:
  /// Empty if the kernel will not tell. Thread 0 is this one.
  [[nodiscard]] static CpuSet of_thread(pid_t id);
  [[nodiscard]] CpuSet with(const CpuSet& other) const;

  std::array<cpu_set_t, most_cpus / CPU_SETSIZE> mask_{};
};

}  // namespace tenure
