// The event types that the JDK and Tenure write, for recordings that declare only some of them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "recording/event_table.hpp"

namespace tenure::tool {

struct KnownEvent {
  std::string_view name;
  std::vector<Column> columns;
};

/// As in SQL, the name may be in any letter case.
[[nodiscard]] std::optional<KnownEvent> find_known_event(std::string_view name);

[[nodiscard]] std::vector<std::string_view> known_event_names();

}  // namespace tenure::tool
