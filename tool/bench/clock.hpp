#pragma once

#include <chrono>

namespace tenure::tool {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Milliseconds = std::chrono::duration<double, std::milli>;

}  // namespace tenure::tool
