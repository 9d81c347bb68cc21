#pragma once

#include <optional>

#include "report/profile.hpp"

namespace tenure::tool {

struct Growth {
  HeapReading from;
  HeapReading to;
};

/// How the live data grew, if it did so throughout the recording and not only while warming up.
[[nodiscard]] std::optional<Growth> find_steady_growth(const Profile& profile);

}  // namespace tenure::tool
