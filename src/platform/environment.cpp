#include "platform/environment.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "platform/cpu_set.hpp"
#include "platform/files.hpp"
#include "platform/process_status.hpp"

namespace tenure {
namespace {

unsigned count_ids(std::string_view list) {
  return static_cast<unsigned>(parse_id_list(list).size());
}

Limit<unsigned> detect_affinity(const std::string& sysroot) {
  if (!sysroot.empty()) {
    const std::string status = sysroot + "/proc/self/status";
    const unsigned allowed = count_ids(value_of("Cpus_allowed_list:", read_small_file(status)));
    if (allowed > 0) return {allowed, status};
    const std::string online = sysroot + "/sys/devices/system/cpu/online";
    if (const unsigned count = count_ids(read_small_file(online))) return {count, online};
  }
  return {std::max(1U, CpuSet::of_this_process().count()), "sched_getaffinity"};
}

// The file comes first because some containers mount their own over it.
Limit<std::size_t> detect_machine_memory(const std::string& sysroot) {
  const std::string file = sysroot + "/proc/meminfo";
  const std::size_t total = bytes_of("MemTotal:", read_small_file(file)).value_or(0);
  if (total > 0) return {total, file};
  return {static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), "sysconf"};
}

}  // namespace

Environment detect_environment(std::string sysroot) {
  while (sysroot.ends_with('/')) sysroot.pop_back();
  const std::string own = sysroot.empty() ? own_proc_folder : sysroot + "/proc/self";
  const CgroupTables tables{read_small_file(own + "/cgroup"), read_small_file(own + "/mountinfo")};
  Environment found;
  found.lacked_descriptors =
      (tables.memberships.empty() || tables.mounts.empty()) && is_out_of_descriptors();
  found.affinity = detect_affinity(sysroot);
  found.machine_memory = detect_machine_memory(sysroot);
  found.cpu_group = locate_cgroup("cpu", tables, sysroot);
  found.memory_group = locate_cgroup("memory", tables, sysroot);
  found.cpu_quota = read_cpu_quota(found.cpu_group);
  found.memory_bounds = read_memory_bounds(found.memory_group, found.machine_memory.amount);
  for (const MemoryBound& bound : found.memory_bounds) {
    const bool slows = bound.kind == MemoryBound::Kind::v2_throttle;
    tighten(slows ? found.memory_throttle : found.memory_limit, bound.bytes, bound.file());
  }
  found.addresses_left = addresses_left();
  found.data_bytes_left = data_bytes_left();
  found.numa_nodes =
      std::max(1U, count_ids(read_small_file(sysroot + "/sys/devices/system/node/has_memory")));
  return found;
}

}  // namespace tenure
