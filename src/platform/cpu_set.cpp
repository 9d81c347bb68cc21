#include "platform/cpu_set.hpp"

#include <unistd.h>

namespace tenure {

CpuSet CpuSet::of_this_process() { return of_thread(getpid()).with(of_thread(0)); }

CpuSet CpuSet::of_thread(pid_t id) {
  CpuSet cpus;
  if (sched_getaffinity(id, sizeof cpus.mask_, cpus.mask_.data()) != 0) return {};
  return cpus;
}

CpuSet CpuSet::with(const CpuSet& other) const {
  CpuSet both;
  CPU_OR_S(sizeof mask_, both.mask_.data(), mask_.data(), other.mask_.data());
  return both;
}

unsigned CpuSet::count() const {
  return static_cast<unsigned>(CPU_COUNT_S(sizeof mask_, mask_.data()));
}

// A service's filter may kill for setting an affinity. A program under one pins no thread, and so
// never gets as far as the call. If the call fails, the thread keeps what it inherited.
void CpuSet::grant_to(pthread_t started) const {
  const CpuSet inherited = of_thread(0);
  const CpuSet wanted = with(inherited);
  if (wanted.count() == inherited.count()) return;
  pthread_setaffinity_np(started, sizeof wanted.mask_, wanted.mask_.data());
}

}  // namespace tenure
