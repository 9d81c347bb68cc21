#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "recording/value.hpp"

namespace tenure::tool {

/// Any value as text of about `limit` bytes at most. A class, thread or method is its name, and a
/// stack trace has one frame a line. Null is empty.
[[nodiscard]] std::string describe(const Value& value, std::size_t limit);

/// `text` with its control characters spelled out, so that it cannot drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace tenure::tool
