#pragma once

#include "report/profile.hpp"

namespace tenure::tool {

/// What was allocated and where, from samples, or from a JVM's TLAB events if there are none.
[[nodiscard]] Allocations read_allocations(const Recording& recording, const Setup& setup);

}  // namespace tenure::tool
