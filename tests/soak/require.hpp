#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace tenure::soak {

/// Aborts rather than throws, so that a debugger or a core file shows every thread at the fault.
template <class... Args>
void require(bool holds, fmt::format_string<const Args&...> fault, const Args&... args) {
  if (holds) [[likely]] {
    return;
  }
  fmt::print(stderr, "soak: {}\n", fmt::format(fault, args...));
  std::abort();
}

}  // namespace tenure::soak
