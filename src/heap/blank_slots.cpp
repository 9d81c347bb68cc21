#include "heap/blank_slots.hpp"

#include <algorithm>

namespace tenure::gc {

void BlankSlots::watch(const Page& page, Range slots) {
  const Range granules{round_up(slots.begin, granule_bytes), round_down(slots.end, granule_bytes)};
  if (granules.begin >= granules.end) return;
  const ProcessLife life = ProcessLife::current();
  const std::scoped_lock lock{mutex_};
  if (if_memory_allows([&] { arrays_.push_back({&page, granules, life}); }))
    set_states(granules, blank);
}

void BlankSlots::forget(const Page& page) {
  const std::scoped_lock lock{mutex_};
  const auto array = std::ranges::find(arrays_, &page, &Array::page);
  if (array == arrays_.end()) return;
  set_states(array->watched, ordinary);
  arrays_.erase(array);
}

void BlankSlots::look(FunctionRef<void(Address)> visit_due) {
  const std::scoped_lock lock{mutex_};
  for (Array& array : arrays_) {
    Range& watched = array.watched;
    while (!watched.empty() && !is_watched(watched.begin)) watched.begin += granule_bytes;
    while (!watched.empty() && !is_watched(watched.end - 1)) watched.end -= granule_bytes;
    // A young array is scanned anyway, if it is alive.
    const std::uint8_t once_touched = array.page->is_young() ? ordinary : touched;
    for_each_touched(watched, granule_bytes, array.since, [&](Address granule) {
      if (is_blank(granule)) store_relaxed(states_[granule], once_touched);
    });
    for (Address at = watched.begin; at < watched.end; at += granule_bytes) {
      if (is_watched(at) && !is_blank(at)) visit_due(at);
    }
  }
  std::erase_if(arrays_, [](const Array& array) { return array.watched.empty(); });
}

void BlankSlots::set_states(Range granules, std::uint8_t state) {
  for (Address at = granules.begin; at < granules.end; at += granule_bytes) {
    store_relaxed(states_[at], state);
  }
}

}  // namespace tenure::gc
