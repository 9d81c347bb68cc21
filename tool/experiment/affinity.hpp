#pragma once

#include <sched.h>

namespace tenure::tool {

/// How many CPUs this thread may run on.
[[nodiscard]] int allowed_cpus();

/// Confines this thread, and the threads that it starts, to some of its CPUs while the guard lives.
class CpuLimit {
 public:
  explicit CpuLimit(int cpus);
  CpuLimit(const CpuLimit&) = delete;
  CpuLimit& operator=(const CpuLimit&) = delete;
  ~CpuLimit();

 private:
  cpu_set_t before_;
};

}  // namespace tenure::tool
