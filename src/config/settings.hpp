#pragma once

#include <vector>

#include <tenure/explain.hpp>

#include "config/plan.hpp"

namespace tenure {

/// Every option with the value in force under `plan`.
[[nodiscard]] std::vector<Finding> settings_of(const Plan& plan);

}  // namespace tenure
