#include "bench/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace tenure::tool {

Progress::Progress() : is_visible_{isatty(STDERR_FILENO) == 1} {}

Progress::~Progress() {
  if (shown_percent_ >= 0) std::fputs("\r\033[K", stderr);
}

void Progress::show(double share) {
  const int percent = std::clamp(static_cast<int>(share * 100), 0, 100);
  if (!is_visible_ || percent == shown_percent_) return;
  shown_percent_ = percent;
  fmt::print(stderr, "[{:<50}] {:3}%\r", std::string(percent / 2, '#'), percent);
}

}  // namespace tenure::tool
