#pragma once

#include <cstddef>
#include <string_view>

#include "base/address.hpp"

namespace tenure::gc {

constexpr std::size_t cache_line_bytes = 64;

/// Zeroes a range, and fetches the one that lies `ahead` bytes further on meanwhile.
void zero_and_fetch(Range range, std::size_t ahead);

/// The instructions that it uses on this CPU.
[[nodiscard]] std::string_view zeroing_instructions();

}  // namespace tenure::gc
