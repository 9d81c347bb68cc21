#pragma once

#include <cstdint>

namespace tenure::tool {

/// The xorshift generator that the Java and Boehm twins in bench/ use too.
class Random {
 public:
  /// Each stream is its own fixed sequence.
  explicit Random(std::uint64_t stream = 0) : state_{0x9E3779B97F4A7C15U * (stream + 1)} {}

  std::uint32_t below(std::uint32_t bound) {
    state_ ^= state_ << 13;
    state_ ^= state_ >> 7;
    state_ ^= state_ << 17;
    return static_cast<std::uint32_t>((state_ >> 32) * bound >> 32);
  }

  bool flip_coin() { return below(2) == 0; }

 private:
  std::uint64_t state_;
};

}  // namespace tenure::tool
