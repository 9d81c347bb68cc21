#include "platform/environment.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/files.hpp"

namespace tenure {
namespace {

constexpr unsigned most_cpus = 8192;  // Linux cannot be built for more.

std::size_t pages_to_bytes(std::size_t pages) {
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

// Counts a list such as "0-3,8". Returns 0 for anything else.
unsigned count_cpu_list(std::string_view list) {
  std::uint64_t count = 0;
  for (const std::string_view range : split(list, ",")) {
    const auto [from, to] = cut(range, "-");
    const std::optional<std::uint64_t> first = to_unsigned(from);
    const std::optional<std::uint64_t> last = to.empty() ? first : to_unsigned(to);
    if (!first || !last || *last < *first || *last >= most_cpus) return 0;
    count += *last - *first + 1;
  }
  return static_cast<unsigned>(std::min<std::uint64_t>(count, most_cpus));
}

Limit<unsigned> detect_affinity(const std::string& sysroot) {
  if (!sysroot.empty()) {
    const std::string status = sysroot + "/proc/self/status";
    const unsigned allowed =
        count_cpu_list(value_of("Cpus_allowed_list:", read_small_file(status)));
    if (allowed > 0) return {allowed, status};
    const std::string online = sysroot + "/sys/devices/system/cpu/online";
    if (const unsigned count = count_cpu_list(read_small_file(online))) return {count, online};
  }
  std::array<cpu_set_t, most_cpus / CPU_SETSIZE> mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  const int count = std::max(1, CPU_COUNT_S(sizeof mask, mask.data()));
  return {static_cast<unsigned>(count), "sched_getaffinity"};
}

// The file comes first because some containers mount their own over it.
Limit<std::size_t> detect_machine_memory(const std::string& sysroot) {
  const std::string file = sysroot + "/proc/meminfo";
  const std::uint64_t total =
      to_unsigned(cut(value_of("MemTotal:", read_small_file(file)), "kB").first).value_or(0);
  if (total > 0 && total <= std::numeric_limits<std::int64_t>::max() / KiB) {
    return {total * KiB, file};
  }
  return {pages_to_bytes(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES))), "sysconf"};
}

}  // namespace

Environment detect_environment(std::string sysroot) {
  while (sysroot.ends_with('/')) sysroot.pop_back();
  const CgroupTables tables{read_small_file(sysroot + "/proc/self/cgroup"),
                            read_small_file(sysroot + "/proc/self/mountinfo")};
  Environment found;
  found.affinity = detect_affinity(sysroot);
  found.machine_memory = detect_machine_memory(sysroot);
  found.cpu_group = locate_cgroup("cpu", tables, sysroot);
  found.memory_group = locate_cgroup("memory", tables, sysroot);
  found.cpu_quota = read_cpu_quota(found.cpu_group);
  found.memory_limit = read_memory_limit(found.memory_group, found.machine_memory.amount);
  return found;
}

std::size_t anonymous_resident_bytes() {
  // Pages: mapped, resident, resident and backed by a file, and more.
  const std::string text = read_small_file("/proc/self/statm");
  const std::vector<std::string_view> pages = split(text, " ");
  if (pages.size() < 3) return 0;
  return pages_to_bytes(
      saturating_subtract(to_unsigned(pages[1]).value_or(0), to_unsigned(pages[2]).value_or(0)));
}

}  // namespace tenure
