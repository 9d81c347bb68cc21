#pragma once

#include <algorithm>
#include <map>
#include <string>

namespace tenure::tool {

/// Amounts by name.
using Tally = std::map<std::string, double>;

[[nodiscard]] inline double total_of(const Tally& tally) {
  double total = 0;
  for (const auto& [name, amount] : tally) total += amount;
  return total;
}

/// The tally must not be empty.
[[nodiscard]] inline const Tally::value_type& largest_of(const Tally& tally) {
  return *std::ranges::max_element(tally, {}, &Tally::value_type::second);
}

}  // namespace tenure::tool
