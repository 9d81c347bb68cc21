#include "platform/memory_bound.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/files.hpp"

namespace tenure {
namespace {

constexpr std::string_view inherited_limit_key = "hierarchical_memory_limit ";

std::size_t read_byte_count(const std::string& file) {
  return to_unsigned(read_small_file(file)).value_or(0);
}

}  // namespace

std::string MemoryBound::file() const {
  switch (kind) {
    case Kind::v1_limit: return directory + "/memory.limit_in_bytes";
    case Kind::v1_inherited_limit: return directory + "/memory.stat";
    case Kind::v2_limit: return directory + "/memory.max";
    case Kind::v2_throttle: break;
  }
  return directory + "/memory.high";
}

void MemoryBound::read_limit(std::size_t machine_bytes) {
  const std::string text = read_small_file(file());
  const std::string_view word =
      kind == Kind::v1_inherited_limit ? value_of(inherited_limit_key, text) : trim(text);
  const std::size_t limit = word == "max" ? SIZE_MAX : to_unsigned(word).value_or(0);
  if (limit == 0) return;
  // Every spelling of "unlimited" is more than the machine has. An equal limit is real: lxcfs shows
  // the limit, in whole KiB, as the machine's memory.
  bytes.reset();
  if (limit / KiB <= machine_bytes / KiB) bytes = std::min(limit, machine_bytes);
}

// The total is exact, while the kernel brings the breakdown up to date only now and then. So this
// takes what can be dropped from the total, and does not add up the rest.
std::optional<std::size_t> MemoryBound::read_held_bytes() const {
  const bool is_v1 = kind == Kind::v1_limit || kind == Kind::v1_inherited_limit;
  const std::string breakdown = read_small_file(directory + "/memory.stat");
  if (breakdown.empty()) return std::nullopt;
  const auto part = [&](const std::string& name) {
    return to_unsigned(value_of((is_v1 ? "total_" : "") + name + ' ', breakdown)).value_or(0);
  };
  const std::size_t anonymous = part(is_v1 ? "rss" : "anon") + part("shmem");
  // Shared memory and locked pages are not on these two lists.
  const std::size_t cache = part("active_file") + part("inactive_file");
  // The parts of huge pages that were given back stay on these two until memory is short.
  const std::size_t given_back =
      saturating_subtract(part("active_anon") + part("inactive_anon"), anonymous);
  // v1 does not say how much of the kernel's own memory is caches.
  const std::size_t kernel_cache =
      is_v1 ? read_byte_count(directory + "/memory.kmem.usage_in_bytes") : part("slab_reclaimable");
  const std::size_t total =
      read_byte_count(directory + (is_v1 ? "/memory.usage_in_bytes" : "/memory.current"));
  return std::max(anonymous, saturating_subtract(total, cache + given_back + kernel_cache));
}

std::vector<MemoryBound> read_memory_bounds(const Cgroup& group, std::size_t machine_bytes) {
  using enum MemoryBound::Kind;
  std::vector<MemoryBound> bounds;
  const auto add = [&](MemoryBound::Kind kind, const std::string& directory) {
    bounds.push_back({kind, directory, std::nullopt});
    bounds.back().read_limit(machine_bytes);
  };
  const bool is_v1 = group.version == CgroupVersion::v1;
  for (const std::string& directory : group.directories) {
    add(is_v1 ? v1_limit : v2_limit, directory);
    if (!is_v1) add(v2_throttle, directory);
  }
  if (!is_v1) return bounds;
  // One group's figure covers all its ancestors.
  const auto telling = std::ranges::find_if(group.directories, [](const std::string& directory) {
    return !value_of(inherited_limit_key, read_small_file(directory + "/memory.stat")).empty();
  });
  if (telling != group.directories.end()) add(v1_inherited_limit, *telling);
  return bounds;
}

}  // namespace tenure
