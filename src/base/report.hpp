#pragma once

#include <string_view>

namespace tenure {

/// Prints one line on standard error.
void warn(std::string_view message);

/// Prints one line and aborts. Only for a heap that is already damaged, or a check the user chose.
[[noreturn]] void fail(std::string_view message);

}  // namespace tenure

/// Checks an invariant in every build. Keep it off the hottest paths.
#define TENURE_CHECK(condition, message) \
  (__builtin_expect(!!(condition), 1) ? void() : ::tenure::fail(message))
