#include "experiment/affinity.hpp"

#include <cerrno>
#include <system_error>

namespace tenure::tool {
namespace {

cpu_set_t affinity() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot read the CPU affinity"};
  }
  return cpus;
}

}  // namespace

int allowed_cpus() {
  const cpu_set_t cpus = affinity();
  return CPU_COUNT(&cpus);
}

CpuLimit::CpuLimit(int cpus) : before_{affinity()} {
  cpu_set_t kept = before_;
  for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&kept) > cpus; --cpu) CPU_CLR(cpu, &kept);
  if (sched_setaffinity(0, sizeof kept, &kept) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot set the CPU affinity"};
  }
}

CpuLimit::~CpuLimit() { sched_setaffinity(0, sizeof before_, &before_); }

}  // namespace tenure::tool
