#pragma once

#include "heap/object.hpp"

namespace tenure::gc {

/// Gives a new object the contents of another of the same type, as far as both their arrays go. A
/// safepoint.
void copy_contents(Object to, Object from);

}  // namespace tenure::gc
