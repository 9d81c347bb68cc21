#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tenure/explain.hpp>

namespace tenure::tool {

/// The value that the option `name` would have in a heap made now, with `TENURE_OPTIONS` and the
/// defaults taken in.
[[nodiscard]] inline std::string setting_in_force(const Options& options, std::string_view name) {
  const Explanation explanation = explain(options);
  return std::ranges::find(explanation.settings, name, &Finding::name)->value;
}

}  // namespace tenure::tool
