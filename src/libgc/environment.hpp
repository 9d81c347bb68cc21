#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <tenure/options.hpp>

#include "base/function_ref.hpp"

namespace tenure::libgc {

/// What libgc's environment variables ask for.
struct Wishes {
  Options options;
  std::size_t initial_heap_bytes = 0;
  bool never_collects = false;
  bool counts_inner_pointers = false;
  std::vector<std::string> complaints;  ///< Of values that were ignored.
};

/// Tenure's own options in `given` take precedence. `look_up` gives null for a variable that is not
/// set. A pure function.
[[nodiscard]] Wishes read_wishes(const Options& given,
                                 gc::FunctionRef<const char*(const char*)> look_up);

}  // namespace tenure::libgc
