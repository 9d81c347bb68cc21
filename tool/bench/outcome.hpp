#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace tenure::tool {

/// One named result of a workload. The name is its key in JSON.
struct Measurement {
  std::string name;
  std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>> value;
};

/// What a workload found, beside the heap's own statistics.
using Outcome = std::vector<Measurement>;

}  // namespace tenure::tool
