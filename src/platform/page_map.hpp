#pragma once

#include <cstddef>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace tenure::gc {

/// Visits, in order, the start of every `unit` of private, anonymous memory that may have been read
/// or written since it was mapped or released. Where the kernel will not say, that is all of them.
/// The range is aligned to `unit`, a power of two. It is no cancellation point.
void for_each_touched(Range range, std::size_t unit, FunctionRef<void(Address)> visit);

}  // namespace tenure::gc
