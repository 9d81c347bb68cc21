#include "platform/cgroup.hpp"

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/files.hpp"

namespace tenure {
namespace {

using Components = std::vector<std::string_view>;

bool contains(const std::vector<std::string_view>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

struct Membership {
  CgroupVersion version = CgroupVersion::none;
  std::string_view path;
};

// Lines are "id:controllers:path", and the path may hold colons. On a hybrid host, a controller
// belongs to the v2 tree only if no v1 line claims it.
Membership find_membership(std::string_view controller, std::string_view memberships) {
  Membership unified;
  for (std::string_view line : split(memberships, "\n")) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto [id, rest] = cut(line, ":");
    const auto [controllers, path] = cut(rest, ":");
    if (!path.starts_with('/') || path.size() > PATH_MAX) continue;
    if (contains(split(controllers, ","), controller)) return {CgroupVersion::v1, path};
    if (id == "0" && controllers.empty()) unified = {CgroupVersion::v2, path};
  }
  return unified;
}

// The mount table writes white space and backslashes as a backslash and three octal digits.
std::string unescape(std::string_view field) {
  std::string plain;
  for (; !field.empty(); field.remove_prefix(1)) {
    unsigned char code = 0;
    const bool is_escape =
        field.size() >= 4 && field[0] == '\\' &&
        std::from_chars(field.data() + 1, field.data() + 4, code, 8).ptr == field.data() + 4;
    plain += is_escape ? static_cast<char>(code) : field[0];
    if (is_escape) field.remove_prefix(3);
  }
  return plain;
}

struct Mount {
  std::string root;  ///< The group that appears at `point`.
  std::string point;
};

// Lines are "id parent device root point options [tags...] - type source options".
std::vector<Mount> find_mounts(std::string_view controller, CgroupVersion version,
                               std::string_view table) {
  std::vector<Mount> mounts;
  for (const std::string_view line : split(table, "\n")) {
    const auto [place, filesystem] = cut(trim(line), " - ");
    const auto [type, details] = cut(filesystem, " ");
    const std::string_view options = details.substr(details.rfind(' ') + 1);
    const bool serves = version == CgroupVersion::v2
                            ? type == "cgroup2"
                            : type == "cgroup" && contains(split(options, ","), controller);
    if (!serves) continue;
    const std::vector<std::string_view> fields = split(place, " ");
    if (fields.size() >= 5) mounts.push_back({unescape(fields[3]), unescape(fields[4])});
  }
  return mounts;
}

// The way down from `root` to `path`, if there is one. A ".." would lead out of the mount.
std::optional<Components> descend(std::string_view root, std::string_view path) {
  const Components top = split(root, "/");
  const Components whole = split(path, "/");
  const auto [unmatched, below] = std::ranges::mismatch(top, whole);
  Components steps{below, whole.end()};
  if (unmatched != top.end() || contains(steps, "..")) return std::nullopt;
  return steps;
}

std::vector<std::string> directories_along(std::string top, const Components& steps) {
  std::vector<std::string> directories{std::move(top)};
  for (const std::string_view step : steps) {
    directories.push_back(directories.back() + '/' + std::string{step});
  }
  std::ranges::reverse(directories);
  return directories;
}

std::optional<std::uint64_t> to_positive(std::string_view text) {
  const std::optional<std::uint64_t> number = to_unsigned(text);
  return number == 0U ? std::nullopt : number;
}

std::optional<double> to_cpus(std::string_view quota_text, std::string_view period_text) {
  const std::optional<std::uint64_t> quota = to_positive(quota_text);
  const std::optional<std::uint64_t> period = to_positive(period_text);
  if (!quota || !period) return std::nullopt;
  return share(*quota, *period);
}

}  // namespace

Cgroup locate_cgroup(std::string_view controller, const CgroupTables& tables,
                     const std::string& sysroot) {
  const auto [version, path] = find_membership(controller, tables.memberships);
  Cgroup group{version, {}};
  if (version == CgroupVersion::none) return group;
  std::pair<std::size_t, bool> best_rank;
  for (const Mount& mount : find_mounts(controller, version, tables.mounts)) {
    const std::optional<Components> steps = descend(mount.root, path);
    if (!steps) continue;
    // Of several mounts, the one with the shortest root shows the most ancestors. Among equals,
    // the usual place is the least likely to be covered or closed to the process.
    const std::pair rank{steps->size() + 1, mount.point.starts_with("/sys/fs/cgroup")};
    if (rank <= best_rank) continue;
    best_rank = rank;
    group.directories = directories_along(sysroot + mount.point, *steps);
  }
  return group;
}

std::optional<Limit<double>> read_cpu_quota(const Cgroup& group) {
  std::optional<Limit<double>> limit;
  for (const std::string& directory : group.directories) {
    if (group.version == CgroupVersion::v2) {
      const std::string file = directory + "/cpu.max";
      const std::string text = read_small_file(file);
      const std::string_view line = trim(text);
      const std::size_t gap = std::min(line.find_first_of(white_space), line.size());
      tighten(limit, to_cpus(line.substr(0, gap), line.substr(gap)), file);
    } else {
      const std::string file = directory + "/cpu.cfs_quota_us";
      const std::string period = read_small_file(directory + "/cpu.cfs_period_us");
      tighten(limit, to_cpus(read_small_file(file), period), file);
    }
  }
  return limit;
}

}  // namespace tenure
