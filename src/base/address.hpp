#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tenure::gc {

/// A byte's address. Objects, slots and stored references have types of their own.
using Address = std::uintptr_t;

template <class T = void>
[[nodiscard]] inline T* pointer_at(Address address) {
  return reinterpret_cast<T*>(address);
}

[[nodiscard]] inline Address address_of(const void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

/// The addresses from `begin` up to, but not including, `end`.
struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] static constexpr Range sized(Address start, std::size_t bytes) {
    return {start, start + bytes};
  }
  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return begin == end; }
  [[nodiscard]] constexpr bool contains(Address address) const { return address - begin < size(); }

  /// Removes up to `bytes` from the front, and returns them.
  constexpr Range take_front(std::size_t bytes) {
    const Range front = sized(begin, std::min(bytes, size()));
    begin = front.end;
    return front;
  }

  friend constexpr bool operator==(Range, Range) = default;
};

}  // namespace tenure::gc
