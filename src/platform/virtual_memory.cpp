#include "platform/virtual_memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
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

// From the kernel's mman-common.h. A C library may be older than the kernel that it runs on.
constexpr int advice_cold = 20;
constexpr int advice_populate_write = 23;
constexpr int advice_dontneed_locked = 24;

// Whether some reservation was taken out from under mlockall(MCL_FUTURE).
constinit std::atomic<bool> has_unlocked_any{false};

// Returns the error, or 0. It is common and harmless, so the program's errno does not show it.
int advise(Range range, int advice) {
  const int earlier = errno;
  const int error = madvise(pointer_at(range.begin), range.size(), advice) == 0 ? 0 : errno;
  errno = earlier;
  return error;
}

void* try_map(std::size_t bytes, int protection) {
  return mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

Range mapped_range(void* start, std::size_t bytes) {
  if (start == MAP_FAILED) throw std::bad_alloc{};
  return Range::sized(address_of(start), bytes);
}

Range map(std::size_t bytes, int protection) {
  return mapped_range(try_map(bytes, protection), bytes);
}

void unmap(Range range) {
  if (!range.empty()) munmap(pointer_at(range.begin), range.size());
}

// No call reports mlockall(MCL_FUTURE), but MADV_DONTNEED is invalid on a locked page.
bool is_locked(void* unused_page) {
  return advise(Range::sized(address_of(unused_page), system_page_bytes()), MADV_DONTNEED) ==
         EINVAL;
}

bool new_mappings_are_locked() {
  void* start = try_map(system_page_bytes(), PROT_NONE);
  if (start == MAP_FAILED) return errno == EAGAIN;
  const bool are_locked = is_locked(start);
  unmap(Range::sized(address_of(start), system_page_bytes()));
  return are_locked;
}

// Even an inaccessible mapping counts in full against `ulimit -l`, unless it grows from an unlocked
// one. make_accessible() then locks the parts that are used.
Range map_unlocked(std::size_t bytes, int protection) {
  has_unlocked_any.store(true);
  const Range seed = map(system_page_bytes(), protection);
  munlock(pointer_at(seed.begin), seed.size());
  void* start = mremap(pointer_at(seed.begin), seed.size(), bytes, MREMAP_MAYMOVE);
  if (start == MAP_FAILED) unmap(seed);
  return mapped_range(start, bytes);
}

Range map_never_locked(std::size_t bytes, int protection) {
  void* start = try_map(bytes, protection);
  if (start == MAP_FAILED && errno == EAGAIN) return map_unlocked(bytes, protection);
  const Range range = mapped_range(start, bytes);
  if (!is_locked(start)) return range;
  unmap(range);
  return map_unlocked(bytes, protection);
}

Range map_closed(std::size_t bytes, Closed closed) {
  const Range range = map_never_locked(bytes, closed == Closed::reads_zero ? PROT_READ : PROT_NONE);
  exclude_from_dumps(range);
  return range;
}

std::size_t in_system_pages(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1), system_page_bytes());
}

}  // namespace

// Tables are touched sparsely, so huge pages would multiply their size.
Mapping::Mapping(std::size_t bytes)
    : range_{map(std::max(bytes, word_bytes), PROT_READ | PROT_WRITE)} {
  prefer_small_pages(range_);
}

Mapping::Mapping(std::size_t bytes, Closed closed)
    : range_{map_closed(in_system_pages(bytes), closed)} {
  prefer_small_pages(range_);
}

Mapping Mapping::reserve(std::size_t bytes) {
  const std::size_t kept_clear = std::min(bytes, most_kept_clear);
  // Under a limit, the slack could cost the heap its addresses.
  const std::size_t slack = address_space_limit() ? 0 : kept_clear + 2 * boundary_margin;
  const Range padded = map_closed(bytes + slack + huge_page_bytes, Closed::unreadable);
  const Address first = round_up(padded.begin + 1, huge_page_bytes);
  Mapping mapping;
  mapping.range_ = Range::sized(slack == 0 ? first : clear_of_boundaries(first, kept_clear), bytes);
  mapping.fence_bytes_ = system_page_bytes();
  unmap({padded.begin, mapping.range_.begin - mapping.fence_bytes_});
  unmap({mapping.range_.end, padded.end});
  return mapping;
}

Mapping::~Mapping() { unmap({range_.begin - fence_bytes_, range_.end}); }

bool GrowingMapping::grow_to(std::size_t bytes) {
  if (bytes <= bytes_) return true;
  bytes = in_system_pages(bytes);
  if (bytes > mapping_.range().size()) return false;
  if (!make_accessible({accessible().end, mapping_.begin() + bytes})) return false;
  bytes_ = bytes;
  return true;
}

void GrowingMapping::shrink_to(std::size_t bytes) {
  bytes = in_system_pages(bytes);
  if (bytes >= bytes_) return;
  make_inaccessible({mapping_.begin() + bytes, accessible().end});
  bytes_ = bytes;
}

bool make_accessible(Range range) {
  void* start = pointer_at(range.begin);
  advise(range, MADV_DODUMP);
  if (mprotect(start, range.size(), PROT_READ | PROT_WRITE) != 0) return false;
  // Last, since it fails on memory that is still inaccessible.
  const bool must_lock = has_unlocked_any.load() && new_mappings_are_locked();
  return !must_lock || mlock2(start, range.size(), MLOCK_ONFAULT) == 0;
}

void make_inaccessible(Range range) {
  release_memory(range);
  mprotect(pointer_at(range.begin), range.size(), PROT_NONE);
  exclude_from_dumps(range);
}

void exclude_from_dumps(Range range) { advise(range, MADV_DONTDUMP); }

void prefer_huge_pages(Range range) { advise(range, MADV_HUGEPAGE); }

void prefer_small_pages(Range range) { advise(range, MADV_NOHUGEPAGE); }

// Linux splits a huge page when it is told that only a part is cold.
void split_huge_page_at(Address at) { advise(Range::sized(at, system_page_bytes()), advice_cold); }

void populate(Range range) { advise(range, advice_populate_write); }

// Locked pages can be given back from Linux 5.18 on. They are locked again when they are next used.
bool release_memory(Range range) {
  const Range pages{round_up(range.begin, system_page_bytes()),
                    round_down(range.end, system_page_bytes())};
  return pages.begin >= pages.end || advise(pages, MADV_DONTNEED) == 0 ||
         advise(pages, advice_dontneed_locked) == 0;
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
