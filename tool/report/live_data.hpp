#pragma once

#include "report/fields.hpp"
#include "report/profile.hpp"

namespace tenure::tool {

/// What was alive, what held it and where it came from, as far as the recording tells.
[[nodiscard]] LiveData read_live_data(const Recording& recording, const Timeline& timeline,
                                      const Setup& setup);

}  // namespace tenure::tool
