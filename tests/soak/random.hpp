#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace tenure::soak {

[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 31) * 0x9fb2'1c65'1e98'df25;
  bits = (bits ^ bits >> 29) * 0xd6e8'feb8'6659'fd93;
  return bits ^ bits >> 32;
}

/// Unlike the standard distributions, it makes the same choices from a seed on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_{mix(seed)} {}

  std::uint64_t next() { return mix(state_ += 0x9e37'79b9'7f4a'7c15); }
  std::size_t below(std::size_t bound) { return next() % bound; }
  std::size_t between(std::size_t low, std::size_t high) { return low + below(high - low + 1); }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace tenure::soak
