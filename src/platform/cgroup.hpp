// Finds a process's control groups, and reads its CPU quota. A file that is missing or odd sets no
// limit, and takes nothing away from what the other files say.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenure {

enum class CgroupVersion { none, v1, v2 };

/// Where one controller keeps the process's limits.
struct Cgroup {
  CgroupVersion version = CgroupVersion::none;
  /// The process's own group, then each ancestor up to the mount point. Empty if out of sight.
  std::vector<std::string> directories;
};

/// The text of the two files that place a process in its groups.
struct CgroupTables {
  std::string memberships;  ///< /proc/self/cgroup
  std::string mounts;       ///< /proc/self/mountinfo
};

template <class Amount>
struct Limit {
  Amount amount;
  std::string file;
};

/// Keeps the smaller of the two.
template <class Amount>
void tighten(std::optional<Limit<Amount>>& limit, std::optional<Amount> amount,
             const std::string& file) {
  if (amount && (!limit || *amount < limit->amount)) limit = {*amount, file};
}

/// Reads no file. The directories start with `sysroot`.
[[nodiscard]] Cgroup locate_cgroup(std::string_view controller, const CgroupTables& tables,
                                   const std::string& sysroot);

/// The smallest quota on the group or an ancestor, in CPUs.
[[nodiscard]] std::optional<Limit<double>> read_cpu_quota(const Cgroup& group);

}  // namespace tenure
