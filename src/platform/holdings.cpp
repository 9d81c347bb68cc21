#include "platform/holdings.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <ctime>
#include <span>
#include <string>

#include "base/list.hpp"
#include "platform/files.hpp"

// Two replacements for malloc that keep what is freed, bound weakly: tcmalloc and the sanitizers'.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] int MallocExtension_GetNumericProperty(const char* name, std::size_t* value);
[[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tenure {

std::optional<MemoryHeld> memory_held() {
  std::string pages;
  if_memory_allows([&] { pages = read_small_file("/proc/thread-self/statm"); });
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::size_t shared = 0;
  if (std::sscanf(pages.c_str(), "%zu %zu %zu", &mapped, &resident, &shared) != 3) {
    return std::nullopt;
  }
  const auto page_bytes = static_cast<std::size_t>(getpagesize());
  return MemoryHeld{mapped * page_bytes, saturating_subtract(resident, shared) * page_bytes};
}

std::size_t malloc_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return __sanitizer_get_current_allocated_bytes();
  }
  if (std::size_t bytes = 0;
      MallocExtension_GetNumericProperty != nullptr &&
      MallocExtension_GetNumericProperty("generic.current_allocated_bytes", &bytes) != 0) {
    return bytes;
  }
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
  const struct mallinfo2 totals = mallinfo2();
  return totals.uordblks + totals.hblkhd;
#else
  return 0;
#endif
}

DescriptorsHeld descriptors_held() {
  rlimit limits{INT_MAX, INT_MAX};
  getrlimit(RLIMIT_NOFILE, &limits);
  const std::size_t limit = std::min<rlim_t>(limits.rlim_cur, INT_MAX);
  // From Linux 6.2 on, the size of this folder is the number of its entries.
  struct stat folder {};
  const bool has_total = stat("/proc/thread-self/fd", &folder) == 0 && folder.st_size > 0;
  return {
      has_total ? static_cast<std::size_t>(folder.st_size) : count_descriptors_by_polling(limit),
      limit};
}

// The kernel gives out the lowest free number, so past the usual limit a long gap is the end.
std::size_t count_descriptors_by_polling(std::size_t limit) {
  constexpr std::size_t usual_limit = 1024;
  std::array<pollfd, 256> storage{};
  std::size_t open = 0;
  for (std::size_t next = 0; next < limit;) {
    const std::span batch{storage.data(), std::min(storage.size(), limit - next)};
    for (pollfd& entry : batch) entry = {static_cast<int>(next++), 0, POLLNVAL};
    poll(batch.data(), batch.size(), 0);
    const auto found = static_cast<std::size_t>(
        std::ranges::count_if(batch, [](pollfd entry) { return entry.revents != POLLNVAL; }));
    open += found;
    if (found == 0 && next >= usual_limit) break;
  }
  return open;
}

Duration coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds{now.tv_sec} + Duration{now.tv_nsec};
}

}  // namespace tenure
