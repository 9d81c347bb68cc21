#pragma once

#include <array>

#include "heap/slot.hpp"

namespace tenure::gc {

/// The object behind an ephemeron, and behind a weak reference, which is one with no value. Its
/// slots are ordinary ones to everything but a trace that scans the object itself.
class EphemeronObject {
 public:
  explicit EphemeronObject(Object object = {}) : object_{object} {}

  [[nodiscard]] static const Type& define_type(const char* name) {
    static constexpr std::array offsets{key_offset, value_offset};
    tenure_type_spec spec{};
    spec.name = name;
    spec.size = link_offset + word_bytes;
    spec.slot_offsets = offsets.data();
    spec.slot_count = offsets.size();
    return TypeTable::define(spec, true);
  }

  explicit operator bool() const { return static_cast<bool>(object_); }
  [[nodiscard]] Slot key() const { return Slot{object_.payload() + key_offset}; }
  [[nodiscard]] Slot value() const { return Slot{object_.payload() + value_offset}; }

  /// A trace's own, so that its lists need no memory.
  [[nodiscard]] EphemeronObject& link() const {
    return *pointer_at<EphemeronObject>(object_.payload() + link_offset);
  }

 private:
  static constexpr std::size_t key_offset = 0;
  static constexpr std::size_t value_offset = 8;
  static constexpr std::size_t link_offset = 16;

  Object object_;
};

}  // namespace tenure::gc
