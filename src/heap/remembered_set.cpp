#include "heap/remembered_set.hpp"

#include <cstring>

namespace tenure::gc {
namespace {

// The program may be storing meanwhile. A store that this misses is found by the next collection.
[[gnu::no_sanitize_thread]] bool is_all_zero(Range words) {
  std::uintptr_t bits = 0;
  for (std::size_t index = 0; index < words.size() / word_bytes; ++index) {
    bits |= pointer_at<const std::uintptr_t>(words.begin)[index];
  }
  return bits == 0;
}

}  // namespace

void RememberedSet::add_all(std::span<const Overwrite> overwrites) {
  for (const Overwrite& overwrite : overwrites) current_->slots.prefetch(overwrite.slot);
  for (const Overwrite& overwrite : overwrites) add(Slot{overwrite.slot});
}

// An ephemeron has no constructor, and remembering its key would keep that alive.
void RememberedSet::add_fixed_slots(Object object) {
  if (object.type().is_ephemeron) return;
  for_each_fixed_slot(object, object.type(), [&](Slot slot) { add(slot); });
}

bool RememberedSet::contains(Slot slot) const {
  const Address at = slot.address();
  return current_->slots.test(at) || (is_blank(at) && load_relaxed(current_->dirty[at]) != 0);
}

void RememberedSet::set_blank(Range slots, bool is_blank) {
  for (Address at = round_up(slots.begin, granule_bytes); at + granule_bytes <= slots.end;
       at += granule_bytes) {
    store_relaxed(blank_[at], is_blank ? 1 : 0);
  }
}

bool RememberedSet::stay_blank(Range slots, bool are_old) {
  const Range granule = Range::sized(round_down(slots.begin, granule_bytes), granule_bytes);
  if (are_old) store_relaxed(current_->dirty[granule.begin], 1);
  if (is_all_zero(slots)) return true;
  // Its other slots may have been passed over already, or have a store under way.
  if (are_old) current_->slots.set(granule);
  set_blank(granule, false);
  return false;
}

bool RememberedSet::may_have_slots_in(Range range) const {
  for (Address at = round_down(range.begin, granule_bytes); at < range.end; at += granule_bytes) {
    if (load_relaxed(current_->dirty[at]) != 0) return true;
  }
  return false;
}

void RememberedSet::forget(Range range) {
  if (!may_have_slots_in(range)) return;
  current_->slots.clear(range);
  for (Address granule = round_up(range.begin, granule_bytes); granule + granule_bytes <= range.end;
       granule += granule_bytes) {
    store_relaxed(current_->dirty[granule], 0);
  }
}

void RememberedSet::list_previous(Range range, List<Address>& granules) const {
  const std::uint8_t* first = &previous_->dirty[range.begin];
  const std::size_t count = range.size() / granule_bytes;
  for (std::size_t index = 0; index < count; ++index) {
    const void* found = std::memchr(first + index, 1, count - index);
    if (found == nullptr) return;
    index = address_of(found) - address_of(first);
    granules.push_back(range.begin + index * granule_bytes);
  }
}

void RememberedSet::discard_previous(Address granule) {
  const Range range = Range::sized(granule, granule_bytes);
  // Clearing writes only the words that have bits, so a blank granule's take no memory.
  is_blank(granule) ? previous_->slots.clear(range) : previous_->slots.wipe(range);
  previous_->dirty[granule] = 0;
}

}  // namespace tenure::gc
