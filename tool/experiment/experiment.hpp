// The single-core experiment: HyperAlloc in a 2 GiB container, on one CPU and on two.
#pragma once

#include <filesystem>
#include <vector>

#include "bench/outcome.hpp"

namespace tenure::tool {

struct ExperimentResults {
  std::vector<Outcome> cases;
  std::vector<std::filesystem::path> recordings;
};

/// Runs each case for `seconds`, and records it into `folder`. A case that needs more CPUs than
/// there are is left out, with a warning.
[[nodiscard]] ExperimentResults run_experiment(double seconds, const std::filesystem::path& folder);

}  // namespace tenure::tool
