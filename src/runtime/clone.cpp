#include "runtime/clone.hpp"

#include <algorithm>
#include <cstring>

#include "heap/slot.hpp"
#include "runtime/bulk_slots.hpp"

namespace tenure::gc {

// Slots take the barriers even in a new object. It may be born in an old page, or become old at a
// safepoint on the way.
void copy_contents(Object to, Object from) {
  const Type& type = from.type();
  std::size_t copied = 0;
  const auto copy_data_up_to = [&](std::size_t end) {
    constexpr std::size_t bytes_per_poll = 64 * KiB;
    for (; copied < end; copied = std::min(end, copied + bytes_per_poll)) {
      tenure_detail_poll();
      std::memcpy(pointer_at(to.payload() + copied), pointer_at(from.payload() + copied),
                  std::min(end - copied, bytes_per_poll));
    }
  };
  // The new object has its own length, which a marker may be reading.
  const auto copy_up_to = [&](std::size_t end) {
    if (type.element_bytes != 0 && Range{copied, end}.contains(type.length_offset)) {
      copy_data_up_to(type.length_offset);
      copied += word_bytes;
    }
    copy_data_up_to(end);
  };
  const auto slot_of = [&](Object object) {
    return pointer_at<tenure_slot>(object.payload() + copied);
  };
  const auto copy_through = [&](Slot slot) {
    copy_up_to(slot.address() - from.payload());
    copy_slot(slot_of(to), slot_of(from));
    copied += word_bytes;
  };

  for_each_fixed_slot(from, type, copy_through);
  copy_up_to(type.fixed_bytes);
  const Range elements = from.elements(type).take_front(to.elements(type).size());
  if (type.elements_are_slots) {
    copy_slots(slot_of(to), slot_of(from), elements.size() / word_bytes);
  } else {
    if (type.has_mixed_elements()) for_each_slot_among(elements, type, copy_through);
    copy_up_to(type.fixed_bytes + elements.size());
  }
  tenure_keep_alive(pointer_at(to.payload()));
  tenure_keep_alive(pointer_at(from.payload()));
}

}  // namespace tenure::gc
