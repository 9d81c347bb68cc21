#include "platform/virtual_memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace tenure::gc {
namespace {

// A stack word often has the upper half of an old pointer, and a small int in its lower half. It
// then points near a multiple of 4 GiB, and would keep alive whatever object lay there.
constexpr std::size_t boundary_spacing = 4 * GiB;
constexpr std::size_t boundary_margin = 64 * MiB;
constexpr std::size_t most_kept_clear = 3 * GiB;

// The first address from `start` on where `bytes` keep their margin from every boundary.
Address clear_of_boundaries(Address start, std::size_t bytes) {
  const Address boundary = round_up(start - boundary_margin, boundary_spacing);
  return start + bytes + boundary_margin <= boundary ? start : boundary + boundary_margin;
}

Range map(std::size_t bytes, int protection) {
  void* start =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc{};
  return Range::sized(address_of(start), bytes);
}

void unmap(Range range) {
  if (!range.empty()) munmap(pointer_at(range.begin), range.size());
}

}  // namespace

Mapping::Mapping(std::size_t bytes)
    : range_{map(std::max(bytes, word_bytes), PROT_READ | PROT_WRITE)} {
  // Tables are touched sparsely, so huge pages would multiply their size.
  prefer_small_pages(range_);
}

Mapping Mapping::reserve(std::size_t bytes) {
  const std::size_t kept_clear = std::min(bytes, most_kept_clear);
  // Under a limit, the slack could cost the heap its addresses.
  const std::size_t slack = address_space_limit() ? 0 : kept_clear + 2 * boundary_margin;
  const Range padded = map(bytes + slack + huge_page_bytes, PROT_NONE);
  const Address first = round_up(padded.begin, huge_page_bytes);
  Mapping mapping;
  mapping.range_ = Range::sized(slack == 0 ? first : clear_of_boundaries(first, kept_clear), bytes);
  unmap({padded.begin, mapping.range_.begin});
  unmap({mapping.range_.end, padded.end});
  return mapping;
}

Mapping::~Mapping() { unmap(range_); }

bool make_accessible(Range range) {
  return mprotect(pointer_at(range.begin), range.size(), PROT_READ | PROT_WRITE) == 0;
}

void prefer_huge_pages(Range range) {
  madvise(pointer_at(range.begin), range.size(), MADV_HUGEPAGE);
}

void prefer_small_pages(Range range) {
  madvise(pointer_at(range.begin), range.size(), MADV_NOHUGEPAGE);
}

// Linux splits a huge page when it is told that only a part is cold.
void split_huge_page_at(Address at) { madvise(pointer_at(at), system_page_bytes(), MADV_COLD); }

void populate(Range range) { madvise(pointer_at(range.begin), range.size(), MADV_POPULATE_WRITE); }

bool release_memory(Range range) {
  const Address begin = round_up(range.begin, system_page_bytes());
  const Address end = round_down(range.end, system_page_bytes());
  return begin >= end || madvise(pointer_at(begin), end - begin, MADV_DONTNEED) == 0;
}

void zero_by_releasing(Range range) {
  const auto zero = [](Range part) { std::memset(pointer_at(part.begin), 0, part.size()); };
  const Range inner{round_up(range.begin, huge_page_bytes), round_down(range.end, huge_page_bytes)};
  if (inner.begin >= inner.end || !release_memory(inner)) return zero(range);
  zero({range.begin, inner.begin});
  zero({inner.end, range.end});
}

void release_free_malloc_memory() {
#ifdef __GLIBC__  // Other allocators do so unasked.
  malloc_trim(0);
#endif
}

std::size_t system_page_bytes() { return static_cast<std::size_t>(getpagesize()); }

std::optional<std::size_t> address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

}  // namespace tenure::gc
