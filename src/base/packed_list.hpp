#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/list.hpp"

namespace tenure::gc {

/// Numbers in the order that they came, each kept as its distance from the one before, in groups of
/// seven bits. Numbers that lie close together take a byte or two.
class PackedList {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity_bytes() const { return bytes_.capacity(); }
  /// Whether any number can be added without allocating.
  [[nodiscard]] bool has_room() const { return bytes_.capacity() - bytes_.size() >= longest_bytes; }
  void reserve_bytes(std::size_t bytes) { bytes_.reserve(bytes); }

  void add(std::uint64_t number) {
    const std::uint64_t step = number - std::exchange(last_, number);
    // The sign goes in the lowest bit, so that short steps back are short too.
    std::uint64_t code = (step << 1) ^ -(step >> 63);
    for (; code >= more; code >>= 7) bytes_.push_back(static_cast<std::uint8_t>(code | more));
    bytes_.push_back(static_cast<std::uint8_t>(code));
    ++size_;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    std::uint64_t number = 0;
    std::uint64_t code = 0;
    unsigned shift = 0;
    for (const std::uint64_t byte : bytes_) {
      code |= (byte & ~more) << shift;
      shift += 7;
      if (byte >= more) continue;
      visit(number += (code >> 1) ^ -(code & 1));
      code = shift = 0;
    }
  }

 private:
  static constexpr std::uint64_t more = 0x80;
  static constexpr std::size_t longest_bytes = 10;

  List<std::uint8_t> bytes_;
  std::uint64_t last_ = 0;
  std::size_t size_ = 0;
};

}  // namespace tenure::gc
