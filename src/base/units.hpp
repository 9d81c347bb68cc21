#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace tenure {

constexpr std::size_t KiB = 1024;
constexpr std::size_t MiB = 1024 * KiB;
constexpr std::size_t GiB = 1024 * MiB;
constexpr std::size_t word_bytes = sizeof(std::uintptr_t);

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

[[nodiscard]] constexpr std::size_t divide_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit;
}
[[nodiscard]] constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return divide_up(value, unit) * unit;
}
[[nodiscard]] constexpr std::size_t round_down(std::size_t value, std::size_t unit) {
  return value / unit * unit;
}
[[nodiscard]] constexpr std::size_t saturating_subtract(std::size_t value, std::size_t less) {
  return value > less ? value - less : 0;
}
/// `share` of `bytes`, where 1.0 is all.
[[nodiscard]] constexpr std::size_t scale(std::size_t bytes, double share) {
  return static_cast<std::size_t>(static_cast<double>(bytes) * share);
}
/// `part` as a share of `whole`, or 0 when there is no whole.
[[nodiscard]] constexpr double share(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0.0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace tenure
