#pragma once

#include <array>

#include "heap/slot.hpp"

namespace tenure::gc {

/// The object behind an ephemeron, and behind a weak reference, which is one with no value. Its
/// slots are ordinary ones to everything but a trace that scans the object itself.
///
/// The key's slot holds the start of an object, so a trace never looks a key up. For a key that is
/// a place further in, a longer type keeps the distance.
class EphemeronObject {
 public:
  explicit EphemeronObject(Object object = {}) : object_{object} {}

  [[nodiscard]] static const Type& define_type(const char* name, bool has_inner_key) {
    static constexpr std::array offsets{key_offset, value_offset};
    tenure_type_spec spec{};
    spec.name = name;
    spec.size = (has_inner_key ? distance_offset : link_offset) + word_bytes;
    spec.slot_offsets = offsets.data();
    spec.slot_count = offsets.size();
    spec.plain_data = true;
    return TypeTable::define(spec, true);
  }

  explicit operator bool() const { return static_cast<bool>(object_); }
  [[nodiscard]] Slot key() const { return Slot{object_.payload() + key_offset}; }
  [[nodiscard]] Slot value() const { return Slot{object_.payload() + value_offset}; }

  [[nodiscard]] std::size_t key_distance() const {
    const bool has_inner_key = object_.header().small_bytes() > header_bytes + distance_offset;
    return has_inner_key ? distance() : 0;
  }
  /// For one of the longer type.
  void set_key_distance(std::size_t bytes) const { distance() = bytes; }

  /// A trace's own, so that its lists need no memory.
  [[nodiscard]] EphemeronObject& link() const {
    return *pointer_at<EphemeronObject>(object_.payload() + link_offset);
  }

 private:
  static constexpr std::size_t key_offset = 0;
  static constexpr std::size_t value_offset = 8;
  static constexpr std::size_t link_offset = 16;
  static constexpr std::size_t distance_offset = 24;

  [[nodiscard]] std::size_t& distance() const {
    return *pointer_at<std::size_t>(object_.payload() + distance_offset);
  }

  Object object_;
};

}  // namespace tenure::gc
