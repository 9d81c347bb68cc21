#include "runtime/clone.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/bulk_slots.hpp"

namespace tenure::gc {

// Slots take the barriers even in a new object. It may be born in an old page, or become old at a
// safepoint on the way.
void copy_contents(Object to, Object from) {
  const auto copy_data = [&](std::size_t begin, std::size_t end) {
    constexpr std::size_t bytes_per_poll = 64 * KiB;
    for (std::size_t at = begin; at < end; at += bytes_per_poll) {
      tenure_detail_poll();
      std::memcpy(pointer_at(to.payload() + at), pointer_at(from.payload() + at),
                  std::min(end - at, bytes_per_poll));
    }
  };
  const auto slot_of = [](Object object, std::size_t offset) {
    return pointer_at<tenure_slot>(object.payload() + offset);
  };

  const Type& type = from.type();
  const bool has_array = type.element_bytes != 0;
  std::size_t copied = has_array ? word_bytes : 0;  // A marker may be reading the length.
  for (const std::uint32_t offset : type.slots()) {
    copy_data(copied, offset);
    copy_slot(slot_of(to, offset), slot_of(from, offset));
    copied = offset + word_bytes;
  }
  const std::size_t length = has_array ? from.length() : 0;
  if (type.elements_are_slots) {
    copy_data(copied, type.fixed_bytes);
    copy_slots(slot_of(to, type.fixed_bytes), slot_of(from, type.fixed_bytes), length);
  } else {
    copy_data(copied, type.fixed_bytes + length * type.element_bytes);
  }
  tenure_keep_alive(pointer_at(to.payload()));
  tenure_keep_alive(pointer_at(from.payload()));
}

}  // namespace tenure::gc
