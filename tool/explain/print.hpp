#pragma once

#include <string>

#include <tenure/explain.hpp>

namespace tenure::tool {

/// Both forms put HotSpot's choices beside Tenure's.
[[nodiscard]] std::string explanation_as_text(const Explanation& explanation);
[[nodiscard]] std::string explanation_as_json(const Explanation& explanation);

}  // namespace tenure::tool
