#pragma once

#include <string>
#include <vector>

#include "report/figures.hpp"
#include "report/profile.hpp"

namespace tenure::tool {

/// Plain statements about a recording, each with the numbers that back it.
[[nodiscard]] std::vector<std::string> find_notable(const Profile& profile, const Figures& figures);

}  // namespace tenure::tool
