#pragma once

#include <optional>
#include <string>

#include "runtime/runtime.hpp"

namespace tenure::gc {

/// What a check can assume of the marks.
enum class Marks {
  unsettled,
  complete,  ///< Whatever is reachable on a covered page is marked.
};

/// Describes the first broken rule among the reachable objects, if there is one. No relocation may
/// be under way.
[[nodiscard]] std::optional<std::string> find_fault(Runtime& runtime, const WorldStopped& stopped,
                                                    Marks marks = Marks::unsettled);

/// Under `--verify`, aborts on a fault. `moment` is like "before a young collection".
void verify_if_asked(Runtime& runtime, const WorldStopped& stopped, const char* moment,
                     Marks marks = Marks::unsettled);

}  // namespace tenure::gc
