#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/units.hpp"

namespace tenure::flight {

/// Builds bytes in the encodings of the Java Flight Recorder format.
class Bytes {
 public:
  [[nodiscard]] std::size_t size() const { return data_.size(); }
  [[nodiscard]] std::string_view view() const { return data_; }
  [[nodiscard]] std::string release() && { return std::move(data_); }

  /// Integers and enums become varints, times become nanoseconds, and text becomes a string.
  template <class... Values>
  Bytes& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }

  /// Adds all of `bytes`, or throws and adds none.
  Bytes& raw(std::string_view bytes) {
    data_ += bytes;
    return *this;
  }

  Bytes& big_endian(std::uint64_t value, int size) {
    while (size-- > 0) data_ += static_cast<char>(value >> (8 * size));
    return *this;
  }

  /// These bytes as a record, which begins with a size that counts itself.
  [[nodiscard]] Bytes as_record() const {
    std::size_t prefix = 1;
    while (Bytes{}.put(size() + prefix).size() > prefix) ++prefix;
    Bytes record;
    record.put(size() + prefix).raw(data_);
    return record;
  }

 private:
  template <class Number>
  requires std::integral<Number> || std::is_enum_v<Number>
  void put_one(Number number) { put_varint(static_cast<std::uint64_t>(number)); }
  // Eight groups of seven bits at most; a ninth byte holds the last eight whole.
  void put_varint(std::uint64_t bits) {
    std::array<char, 9> bytes{};
    char* const first = bytes.data();
    char* last = first;
    for (; bits >= 0x80 && last != first + 8; bits >>= 7) *last++ = static_cast<char>(bits | 0x80);
    *last = static_cast<char>(bits);
    data_.append(first, static_cast<std::size_t>(last + 1 - first));
  }
  void put_one(Duration span) { put_one(span.count()); }
  void put_one(Instant instant) { put_one(Duration{instant.time_since_epoch()}); }
  void put_one(std::string_view text) {
    constexpr int utf8 = 3;
    put(utf8, text.size()).raw(text);
  }

  std::string data_;
};

}  // namespace tenure::flight
