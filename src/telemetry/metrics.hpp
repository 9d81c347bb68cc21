#pragma once

#include <string>
#include <string_view>

#include <tenure/c/inspection.h>

namespace tenure {

/// In version 0.0.4 of Prometheus's text format.
[[nodiscard]] std::string format_metrics(const tenure_statistics& statistics,
                                         std::string_view collector);

}  // namespace tenure
