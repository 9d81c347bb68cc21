#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "base/address.hpp"
#include "base/units.hpp"

namespace tenure::gc {

constexpr std::size_t huge_page_bytes = 2 * MiB;

/// What can be done with addresses that have not been made accessible.
enum class Closed { unreadable, reads_zero };

/// Private, anonymous address space. It costs memory only where it is touched, and starts zeroed.
class Mapping {
 public:
  Mapping() = default;
  /// Readable and writable at once. Throws std::bad_alloc.
  explicit Mapping(std::size_t bytes);
  /// Only addresses until make_accessible(): it counts against no limit on data, committed or
  /// locked memory, and is in no core dump. Throws std::bad_alloc.
  Mapping(std::size_t bytes, Closed closed);
  /// The same, unreadable and aligned to a huge page. Its first 3 GiB lie clear of
  /// any multiple of 4 GiB, unless the address space is limited. No other mapping ends where it
  /// begins, since the address of that end would keep the first object alive. Throws
  /// std::bad_alloc.
  [[nodiscard]] static Mapping reserve(std::size_t bytes);

  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(range_, other.range_);
    std::swap(fence_bytes_, other.fence_bytes_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] Range range() const { return range_; }
  [[nodiscard]] Address begin() const { return range_.begin; }

 private:
  Range range_;
  std::size_t fence_bytes_ = 0;  // Reserved with it, just below.
};

/// A reservation of which only the front is accessible. Not thread-safe.
class GrowingMapping {
 public:
  /// Throws std::bad_alloc.
  explicit GrowingMapping(std::size_t most_bytes) : mapping_{most_bytes, Closed::unreadable} {}

  [[nodiscard]] Range range() const { return mapping_.range(); }
  [[nodiscard]] Range accessible() const { return Range::sized(mapping_.begin(), bytes_); }
  /// Makes at least this much accessible, unless the system refuses or too little is reserved.
  [[nodiscard]] bool grow_to(std::size_t bytes);
  /// Gives back the rest.
  void shrink_to(std::size_t bytes);

 private:
  Mapping mapping_;
  std::size_t bytes_ = 0;
};

/// Makes whole system pages readable, writable and part of a core dump.
[[nodiscard]] bool make_accessible(Range range);
/// Gives them back, and undoes that as far as the system allows.
void make_inaccessible(Range range);

// Advice, which the kernel is free to ignore.
void exclude_from_dumps(Range range);
void prefer_huge_pages(Range range);
void prefer_small_pages(Range range);
/// Otherwise the part of one that is given back stays charged until memory runs short.
void split_huge_page_at(Address at);
/// Takes the faults that first writes would, and changes no byte. Does nothing before Linux 5.14.
void populate(Range range);

/// Gives back the memory of the system pages wholly within the range. If it returns true, they read
/// as zero afterwards. If not, any of them may be as it was.
bool release_memory(Range range);
/// Zeroes a range, and leaves as little of it in memory as it can without breaking up huge pages.
void zero_by_releasing(Range range);
/// Has malloc give back the free memory that it holds.
void release_free_malloc_memory();

[[nodiscard]] std::size_t system_page_bytes();

/// The process's limit on address space, as set by `ulimit -v`.
[[nodiscard]] std::optional<std::size_t> address_space_limit();

}  // namespace tenure::gc
