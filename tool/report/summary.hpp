// What `tenure report` prints.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string>

#include "report/profile.hpp"

namespace tenure::tool {

using Json = nlohmann::ordered_json;

void print_summary(const Profile& profile, std::ostream& out);
[[nodiscard]] Json summary_json(const Profile& profile);

/// Names come from files, and need not be valid UTF-8. An `indent` of -1 gives one line.
[[nodiscard]] std::string dump(const Json& json, int indent);

}  // namespace tenure::tool
