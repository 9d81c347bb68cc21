#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "base/address.hpp"
#include "base/units.hpp"

namespace tenure::gc {

constexpr std::size_t huge_page_bytes = 2 * MiB;

/// Private, anonymous address space. It costs memory only where it is touched, and starts zeroed.
class Mapping {
 public:
  Mapping() = default;
  /// Readable and writable at once. Throws std::bad_alloc.
  explicit Mapping(std::size_t bytes);
  /// Aligned to a huge page, and inaccessible until make_accessible(). Its first 3 GiB lie clear of
  /// any multiple of 4 GiB, unless the address space is limited. Throws std::bad_alloc.
  [[nodiscard]] static Mapping reserve(std::size_t bytes);

  Mapping(Mapping&& other) noexcept : range_{std::exchange(other.range_, {})} {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(range_, other.range_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] Range range() const { return range_; }
  [[nodiscard]] Address begin() const { return range_.begin; }

 private:
  Range range_;
};

/// One zero-initialised `T` for every `unit` bytes of an address range.
template <class T, std::size_t unit>
class SideTable {
 public:
  explicit SideTable(Range covered)
      : storage_{divide_up(covered.size(), unit) * sizeof(T)},
        biased_{storage_.begin() - covered.begin / unit * sizeof(T)} {}

  [[nodiscard]] T& operator[](Address at) const {
    return *pointer_at<T>(biased_ + at / unit * sizeof(T));
  }
  [[nodiscard]] Range storage() const { return storage_.range(); }

 private:
  Mapping storage_;
  Address biased_;  // Where the entry for address 0 would be.
};

[[nodiscard]] bool make_accessible(Range range);
void prefer_huge_pages(Range range);
/// Takes the faults that first writes would, and changes no byte. Does nothing before Linux 5.14.
void populate(Range range);

/// Gives back the memory of the system pages wholly within the range. They read as zero afterwards.
void release_memory(Range range);

[[nodiscard]] std::size_t system_page_bytes();

/// The process's limit on address space, as set by `ulimit -v`.
[[nodiscard]] std::optional<std::size_t> address_space_limit();

}  // namespace tenure::gc
