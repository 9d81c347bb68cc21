#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tenure::tool {

/// Bytes that break the format, or one of the reader's bounds.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The first byte of a string says how the rest is stored.
enum class StringForm : std::uint8_t { null, empty, pooled, utf8, utf16, latin1 };

/// Reads the format's primitives from a range of bytes, and throws `Malformed` at its end.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::string_view bytes) : rest_{bytes} {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw Malformed{"a value runs past the end of its record"};
    const std::string_view taken{rest_.data(), size};
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1).front()); }

  std::uint64_t big_endian(std::size_t size) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) value = value << 8 | byte();
    return value;
  }

  /// Eight groups of seven bits, lowest first, and then a whole byte.
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const std::uint64_t group = byte();
      value |= (group & 0x7f) << shift;
      if (group < 0x80) return value;
    }
    return value | std::uint64_t{byte()} << 56;
  }

  /// The number of items that follow. Each takes a byte at least, which bounds it.
  std::size_t count() {
    const std::uint64_t items = varint();
    if (items > rest_.size()) throw Malformed{"a count is larger than its record"};
    return items;
  }

  void skip_string();

  /// The string as UTF-8; empty if it is null or pooled. Stops once it has `limit` bytes, which may
  /// leave the cursor inside the string.
  std::string string(std::size_t limit = std::string::npos);

 private:
  StringForm string_form();

  std::string_view rest_;
};

}  // namespace tenure::tool
