// A growable string in the heap.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <iosfwd>
#include <string_view>

#include <tenure/cpp/vector.hpp>

namespace tenure {

/// A growable string of bytes, with the rules of a `Vector`. A pointer, iterator or view on the
/// stack keeps the bytes that it points into alive and in place; growth leaves it on the old bytes.
class String {
  // There is always a spare byte, which by invariant spare-is-zero ends the text.
  Vector<char> bytes_;

 public:
  using value_type = char;
  using size_type = std::size_t;
  using iterator = char*;
  using const_iterator = const char*;

  static constexpr auto references = fields(&String::bytes_);

  /// An empty string. Allocates nothing.
  String() = default;
  /// A copy of `text`, which may hold null bytes.
  explicit String(std::string_view text) { append(text); }

  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
  [[nodiscard]] bool empty() const noexcept { return bytes_.empty(); }

  /// The bytes, followed by a null byte.
  [[nodiscard]] const char* c_str() const noexcept { return empty() ? "" : bytes_.data(); }
  /// The bytes, for searching and slicing.
  [[nodiscard]] std::string_view view() const noexcept { return {c_str(), size()}; }
  operator std::string_view() const noexcept { return view(); }

  [[nodiscard]] char* begin() noexcept { return bytes_.begin(); }
  [[nodiscard]] const char* begin() const noexcept { return bytes_.begin(); }
  [[nodiscard]] char* end() noexcept { return bytes_.end(); }
  [[nodiscard]] const char* end() const noexcept { return bytes_.end(); }

  /// A byte. The index is not checked.
  char& operator[](std::size_t index) noexcept { return bytes_[index]; }
  const char& operator[](std::size_t index) const noexcept { return bytes_[index]; }

  /// Makes room for `count` bytes.
  void reserve(std::size_t count) {
    bytes_.reserve(std::max(count, count + 1));  // The sum may wrap.
  }
  /// Drops bytes from the end, or adds copies of `byte`.
  void resize(std::size_t count, char byte = '\0') {
    reserve(count);
    bytes_.resize(count, byte);
  }
  /// Drops every byte, and keeps the room.
  void clear() noexcept { bytes_.clear(); }

  /// Adds `text`, which may be part of this string, at the end.
  String& append(std::string_view text) {
    reserve(size() + text.size());
    bytes_.append(text);
    return *this;
  }
  String& operator+=(std::string_view text) { return append(text); }
  /// Adds one byte at the end.
  void push_back(char byte) { append({&byte, 1}); }
  /// Replaces the contents with `text`, which may be part of this string.
  String& operator=(std::string_view text) {
    String replacement{text};
    bytes_.swap(replacement.bytes_);
    return *this;
  }

  /// Strings compare by their bytes.
  friend bool operator==(const String& a, const String& b) noexcept { return a.view() == b.view(); }
  friend bool operator==(const String& a, std::string_view b) noexcept { return a.view() == b; }
  friend auto operator<=>(const String& a, const String& b) noexcept {
    return a.view() <=> b.view();
  }
  friend auto operator<=>(const String& a, std::string_view b) noexcept { return a.view() <=> b; }

  /// Writes the bytes to a stream.
  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, const String& string) {
    return out << string.view();
  }
};

}  // namespace tenure
