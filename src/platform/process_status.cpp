#include "platform/process_status.hpp"

#include <sys/resource.h>

#include <cstdint>
#include <limits>

#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/cpu_set.hpp"
#include "platform/files.hpp"

namespace tenure {
namespace {

std::optional<std::size_t> left_under(int resource, std::string_view key_of_use) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return saturating_subtract(limit.rlim_cur, bytes_of(key_of_use, read_own_status()).value_or(0));
}

}  // namespace

std::string read_own_status() { return read_small_file(std::string{own_proc_folder} + "/status"); }

std::optional<std::size_t> bytes_of(std::string_view key, std::string_view lines) {
  const std::optional<std::uint64_t> count = to_unsigned(cut(value_of(key, lines), "kB").first);
  if (!count || *count > std::numeric_limits<std::int64_t>::max() / KiB) return std::nullopt;
  return *count * KiB;
}

std::vector<int> parse_id_list(std::string_view list) {
  std::vector<int> ids;
  for (const std::string_view range : split(list, ",")) {
    const auto [from, to] = cut(range, "-");
    const std::optional<std::uint64_t> first = to_unsigned(from);
    const std::optional<std::uint64_t> last = to.empty() ? first : to_unsigned(to);
    if (!first || !last || *last < *first || *last >= CpuSet::most_cpus) return {};
    for (std::uint64_t id = *first; id <= *last && ids.size() < CpuSet::most_cpus; ++id) {
      ids.push_back(static_cast<int>(id));
    }
  }
  return ids;
}

std::optional<std::size_t> undroppable_resident_bytes() {
  const std::string status = read_own_status();
  const std::optional<std::size_t> resident = bytes_of("VmRSS:", status);
  if (!resident) return std::nullopt;
  return saturating_subtract(*resident, bytes_of("RssFile:", status).value_or(0));
}

std::size_t peak_resident_bytes() {
  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) return 0;
  return static_cast<std::size_t>(usage.ru_maxrss) * KiB;
}

std::optional<std::size_t> addresses_left() { return left_under(RLIMIT_AS, "VmSize:"); }

std::optional<std::size_t> data_bytes_left() { return left_under(RLIMIT_DATA, "VmData:"); }

}  // namespace tenure
