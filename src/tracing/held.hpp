#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "heap/page_heap.hpp"

namespace tenure::gc {

/// Invariant held-is-remembered: a constructor's stores skip the barrier, and any object that a
/// stack holds may be in its constructor. So every collection ends by remembering the fixed slots
/// of the held objects that are old. Returns how many slots that is.
inline std::size_t remember_held(std::span<const Object> held, PageHeap& heap) {
  std::size_t slots = 0;
  for (const Object object : held) {
    if (heap.is_young(object)) continue;
    heap.remembered().add_fixed_slots(object);
    slots += object.type().slot_count;
  }
  return slots;
}

/// How many of the held objects, which are in address order, lie on a page.
[[nodiscard]] inline std::size_t count_on(const Page& page, std::span<const Object> held) {
  const auto first_from = [&](Address at) {
    return std::ranges::lower_bound(held, Object::starting_at(at));
  };
  return static_cast<std::size_t>(first_from(page.range.end) - first_from(page.range.begin));
}

/// Whether a page has so many of them that it should grow old however sparse it is. Few of its gaps
/// could be areas, and while it is young, every collection must find those objects again.
[[nodiscard]] inline bool is_crowded(const Page& page, std::span<const Object> held) {
  return count_on(page, held) >= small_page_bytes / (2 * KiB);
}

}  // namespace tenure::gc
