#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tenure::tool {

enum class Unit { none, bytes, milliseconds, seconds, mb_per_second, share };

/// What a reader can judge a measurement by. Only the table shows it.
struct Baseline {
  std::string name;
  std::optional<double> value;  ///< In the measurement's unit. Empty if this run has none.
};

/// One named result of a workload. The name is its key in JSON.
struct Measurement {
  std::string name;
  std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>> value;
  Unit unit = Unit::none;
  std::optional<Baseline> baseline{};
};

/// What a workload found, beside the heap's own statistics.
using Outcome = std::vector<Measurement>;

}  // namespace tenure::tool
