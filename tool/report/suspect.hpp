// Which type leaks, what holds it, and which line makes it.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "report/profile.hpp"

namespace tenure::tool {

struct GrewMost {
  double from_bytes = 0;
  double to_bytes = 0;
};

struct LargestInCensus {
  double bytes = 0;
  double live_bytes = 0;
};

struct CommonestSurvivor {};

struct Suspect {
  std::string type;
  std::variant<GrewMost, LargestInCensus, CommonestSurvivor> evidence;  ///< The strongest first.
  std::string holder{};  ///< A path from a root. Empty if unknown, as is the next.
  std::string line{};
};

/// Unless live data keeps growing, only a census names a type: every program has one that grew the
/// most.
[[nodiscard]] std::optional<Suspect> find_suspect(const LiveData& live, bool keeps_growing);

}  // namespace tenure::tool
