#pragma once

#include <string_view>

#include "config/plan.hpp"

namespace tenure::test {

/// The plan for a bare machine with 8 CPUs and 16 GiB.
[[nodiscard]] inline Plan plan_of(const Options& options) {
  Environment machine;
  machine.affinity.amount = 8;
  machine.machine_memory.amount = 16 * GiB;
  return plan(options, machine);
}

[[nodiscard]] inline Plan plan_of(std::string_view text) { return plan_of(Options::parse(text)); }

}  // namespace tenure::test
