#pragma once

#include <span>
#include <string>

#include "bench/outcome.hpp"

namespace tenure::tool {

/// One JSON object, on one line.
[[nodiscard]] std::string as_json(const Outcome& outcome);
/// An array of those.
[[nodiscard]] std::string as_json(std::span<const Outcome> outcomes);

/// A table with a row for each measurement and each baseline, and a column for each outcome. All
/// the outcomes must come from one workload.
[[nodiscard]] std::string as_table(std::span<const Outcome> outcomes);

}  // namespace tenure::tool
