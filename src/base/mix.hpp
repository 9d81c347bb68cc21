#pragma once

#include <cstdint>

namespace tenure {

/// A number each of whose bits depends on all of `bits`.
[[nodiscard]] constexpr std::uint32_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0xd6e8'feb8'6659'fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8'feb8'6659'fd93;
  return static_cast<std::uint32_t>(bits >> 32);
}

}  // namespace tenure
