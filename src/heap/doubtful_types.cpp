#include "heap/doubtful_types.hpp"

namespace tenure::gc {
namespace {

bool elements_can_be_pointers(const Type& type) {
  return type.element_bytes >= word_bytes && !type.elements_are_slots;
}

bool has_room_for_a_pointer(const Type& type) {
  const std::size_t used_words = type.slot_count + (type.element_bytes != 0 ? 1 : 0);
  return type.fixed_bytes / word_bytes > used_words || elements_can_be_pointers(type);
}

}  // namespace

constinit std::array<Doubt, TypeTable::capacity> DoubtfulTypes::doubts_{};
constinit std::atomic<std::size_t> DoubtfulTypes::end_{0};

void DoubtfulTypes::add(const Type& type, tenure_data data) {
  if (data == TENURE_DATA_PLAIN || !has_room_for_a_pointer(type)) return;
  const std::size_t index = Header{type.header}.type_index();
  doubts_[index].is_doubtful = true;
  doubts_[index].data = data;
  std::size_t seen = end();
  while (seen <= index && !end_.compare_exchange_weak(seen, index + 1, std::memory_order_relaxed)) {
  }
}

Range doubtful_words(Object object) {
  if (!DoubtfulTypes::of(object).is_doubtful) return {};
  const Type& type = object.type();
  const std::size_t elements = elements_can_be_pointers(type) ? object.elements(type).size() : 0;
  return Range::sized(object.payload(), round_down(type.fixed_bytes + elements, word_bytes));
}

}  // namespace tenure::gc
