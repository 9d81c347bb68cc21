#include "heap/remembered_set.hpp"

#include <cstring>

namespace tenure::gc {

std::size_t RememberedSet::add_all(std::span<const Overwrite> overwrites) {
  for (const Overwrite& overwrite : overwrites) current_->slots.prefetch(overwrite.slot);
  std::size_t added = 0;
  for (const Overwrite& overwrite : overwrites) added += add(Slot{overwrite.slot}) ? 1U : 0U;
  return added;
}

// An ephemeron has no constructor, and remembering its key would keep that alive.
void RememberedSet::add_fixed_slots(Object object) {
  if (object.type().is_ephemeron) return;
  for_each_fixed_slot(object, object.type(), [&](Slot slot) { add(slot); });
}

bool RememberedSet::may_have_slots_in(Range range) const {
  for (Address at = round_down(range.begin, granule_bytes); at < range.end; at += granule_bytes) {
    if (load_relaxed(current_->dirty[at]) != 0) return true;
  }
  return false;
}

void RememberedSet::for_each_run(const Page& page, FunctionRef<void(Range)> visit) const {
  for (Range rest = page.range; !rest.empty();) {
    const Range granule = rest.take_front(granule_bytes);
    if (blanks_.is_watched(granule.begin)) {
      if (!blanks_.is_blank(granule.begin)) visit(granule);
    } else if (may_have_slots_in(granule)) {
      current_->slots.for_each(granule,
                               [&](Address slot) { visit(Range::sized(slot, word_bytes)); });
    }
  }
}

void RememberedSet::forget(Range range) {
  if (!may_have_slots_in(range)) return;
  current_->slots.clear(range);
  for (Address granule = round_up(range.begin, granule_bytes); granule + granule_bytes <= range.end;
       granule += granule_bytes) {
    store_relaxed(current_->dirty[granule], 0);
  }
}

void RememberedSet::forget_if(Range range, FunctionRef<bool(Address)> is_no_slot) {
  if (!may_have_slots_in(range)) return;
  current_->slots.for_each(range, [&](Address word) {
    if (is_no_slot(word)) current_->slots.clear(Range::sized(word, word_bytes));
  });
}

void RememberedSet::add_touched_blanks() {
  blanks_.look([&](Address granule) { previous_->dirty[granule] = 1; });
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
  previous_->slots.wipe(Range::sized(granule, granule_bytes));
  previous_->dirty[granule] = 0;
}

}  // namespace tenure::gc
