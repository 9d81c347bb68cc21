#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/list.hpp"

namespace tenure::gc {

/// Keeps each number as its distance from the one before, in groups of seven bits. Numbers that lie
/// close together take a byte or two. One is for writing a series, and another for reading it.
class DistanceCoder {
 public:
  static constexpr std::size_t longest_bytes = 10;

  template <class Bytes>
  void write(std::uint64_t number, Bytes& bytes) {
    const std::uint64_t step = number - std::exchange(last_, number);
    // The sign goes in the lowest bit, so that short steps back are short too.
    std::uint64_t code = (step << 1) ^ -(step >> 63);
    for (; code >= more; code >>= 7) bytes.push_back(static_cast<std::uint8_t>(code | more));
    bytes.push_back(static_cast<std::uint8_t>(code));
  }

  template <class NextByte>
  [[nodiscard]] std::uint64_t read(NextByte next_byte) {
    std::uint64_t code = 0;
    for (std::uint64_t shift = 0, byte = more; byte >= more; shift += 7) {
      byte = next_byte();
      code |= (byte & ~more) << shift;
    }
    return last_ += (code >> 1) ^ -(code & 1);
  }

 private:
  static constexpr std::uint64_t more = 0x80;

  std::uint64_t last_ = 0;
};

/// Numbers in the order that they came, kept in that way.
class PackedList {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity_bytes() const { return bytes_.capacity(); }
  /// Whether any number can be added without allocating.
  [[nodiscard]] bool has_room() const {
    return bytes_.capacity() - bytes_.size() >= DistanceCoder::longest_bytes;
  }
  void reserve_bytes(std::size_t bytes) { bytes_.reserve(bytes); }

  void add(std::uint64_t number) {
    writer_.write(number, bytes_);
    ++size_;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    DistanceCoder reader;
    for (auto byte = bytes_.begin(); byte != bytes_.end();)
      visit(reader.read([&] { return *byte++; }));
  }

 private:
  List<std::uint8_t> bytes_;
  DistanceCoder writer_;
  std::size_t size_ = 0;
};

/// The same, first in and first out.
class PackedQueue {
 public:
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  void push(std::uint64_t number) { writer_.write(number, bytes_); }
  [[nodiscard]] std::uint64_t pop() {
    return reader_.read([&] {
      const std::uint8_t byte = bytes_.front();
      bytes_.pop_front();
      return byte;
    });
  }

 private:
  Deque<std::uint8_t> bytes_;
  DistanceCoder writer_;
  DistanceCoder reader_;
};

}  // namespace tenure::gc
