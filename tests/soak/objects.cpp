#include "soak/objects.hpp"

#include <algorithm>

#include "soak/require.hpp"

namespace tenure::soak {
namespace {

struct ArrayTypes {
  ArrayTypes(const char* name, bool has_slots) {
    tenure_type_spec spec{};
    spec.name = name;
    spec.size = sizeof(Head);
    spec.element_size = 8;
    spec.elements_are_slots = has_slots;
    movable = tenure_define_type(&spec);
    spec.immovable = true;
    immovable = tenure_define_type(&spec);
  }

  [[nodiscard]] Head* make(Id id, std::size_t length, Mobility mobility) const {
    void* memory = tenure_make_array(mobility == Mobility::movable ? movable : immovable, length);
    if (memory == nullptr) {
      require(tenure_last_status() == TENURE_OUT_OF_MEMORY, "{}", tenure_last_error());
      throw OutOfMemory{tenure_last_error()};
    }
    auto* head = static_cast<Head*>(memory);
    require(head->length == length && head->id == 0 && head->seal == 0,
            "the new object at {} has a dirty head", memory);
    // The length is left alone, since a concurrent collector may be reading it.
    head->id = id;
    head->seal = head->expected_seal();
    return head;
  }

  const tenure_type* movable;
  const tenure_type* immovable;
};

}  // namespace

Head* make_table(Id id, std::size_t length, Mobility mobility) {
  static const ArrayTypes types{"Table", true};
  Head* table = types.make(id, length, mobility);
  require(std::ranges::all_of(table->slots(), [](Value value) { return value.is_null(); }),
          "the new table of {} slots at {} is not zeroed", length, static_cast<void*>(table));
  return table;
}

Head* make_data(Id id, std::size_t length, Mobility mobility) {
  static const ArrayTypes types{"Data", false};
  Head* data = types.make(id, length, mobility);
  require(std::ranges::all_of(data->data(), [](std::uint64_t word) { return word == 0; }),
          "the new data of {} words at {} is not zeroed", length, static_cast<void*>(data));
  return data;
}

Head* checked(Value value) {
  require(value.is_object(), "found {:#x} in place of an object", value.bits());
  Head* head = value.as<Head>();
  require(head->seal == head->expected_seal(),
          "the object at {:#x} is damaged: length {:#x}, id {:#x}, seal {:#x}", value.bits(),
          head->length, head->id, head->seal);
  return head;
}

void check_neighbours(Head& object) {
  for (const Value value : checked(&object)->slots()) {
    if (value.is_object()) checked(value);
  }
}

}  // namespace tenure::soak
