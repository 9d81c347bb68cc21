#pragma once

#include <span>

#include "heap/page_heap.hpp"

namespace tenure::gc {

/// Invariant held-is-remembered: a constructor's stores skip the barrier, and any object that a
/// stack holds may be in its constructor. So every collection ends by remembering the fixed slots
/// of the held objects that are old.
inline void remember_held(std::span<const Object> held, PageHeap& heap) {
  for (const Object object : held) {
    if (!heap.is_young(object)) heap.remembered().add_fixed_slots(object);
  }
}

}  // namespace tenure::gc
