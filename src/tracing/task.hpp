#pragma once

#include <cstdint>

#include "heap/slot.hpp"

namespace tenure::gc {

/// One piece of tracing, in one word.
class Task {
 public:
  enum class Kind : std::uint8_t {
    object,      ///< Scan a marked object, or find the one that holds a marked place.
    young_slot,  ///< Follow a slot of a young object, or a root.
    old_slot,    ///< Follow a slot of an old object.
    slots,       ///< Visit a run of slots.
    granule,     ///< Visit a granule's remembered slots.
    elements,    ///< Visit the slots in one part of an array of structs.
  };

  /// Longer arrays are cut up, so that workers share them and no task takes long.
  static constexpr std::size_t max_run_bytes = 256 * word_bytes;

  Task() = default;
  /// `place` may be any byte of an object.
  [[nodiscard]] static Task scan(Object place) {
    return {Kind::object, place.start() & ~kind_mask};
  }
  [[nodiscard]] static Task follow(Slot slot, bool is_old) {
    return {is_old ? Kind::old_slot : Kind::young_slot, slot.address()};
  }
  [[nodiscard]] static Task visit(Range slots) {
    return {Kind::slots, slots.begin | slots.size() << size_shift};
  }
  [[nodiscard]] static Task visit_part(Object array, std::size_t part) {
    return {Kind::elements, array.start() | part << size_shift};
  }
  /// How long those parts are. There are few enough of them for a task to number.
  [[nodiscard]] static std::size_t part_bytes(Range elements, const Type& type) {
    return round_up(std::max(max_run_bytes, divide_up(elements.size(), 1 << (64 - size_shift))),
                    type.element_bytes);
  }
  [[nodiscard]] static Task remembered(Address granule) { return {Kind::granule, granule}; }

  [[nodiscard]] Kind kind() const { return static_cast<Kind>(bits_ & kind_mask); }
  [[nodiscard]] bool is_long() const { return kind() >= Kind::slots; }
  /// Whether it may take many times as long as scanning a small object.
  [[nodiscard]] bool is_heavy() const {
    return kind() > Kind::slots || bits_ >> size_shift > max_run_bytes / 8;
  }

  /// For any kind but `slots` and `elements`.
  [[nodiscard]] Address address() const { return bits_ & ~kind_mask; }
  [[nodiscard]] Object object() const { return Object::starting_at(address()); }
  [[nodiscard]] Slot slot() const { return Slot{address()}; }
  [[nodiscard]] Range slots() const {
    return Range::sized(address() & ((Address{1} << size_shift) - 1), bits_ >> size_shift);
  }
  template <class Visit>
  void for_each_slot_in_part(Visit visit) const {
    const Object array = Object::starting_at(slots().begin);
    const Type& type = array.type();
    Range rest = array.elements(type);
    const std::size_t bytes = part_bytes(rest, type);
    rest.take_front((bits_ >> size_shift) * bytes);
    for_each_slot_among(rest.take_front(bytes), type, visit);
  }

 private:
  static constexpr std::uint64_t kind_mask = word_bytes - 1;
  static constexpr unsigned size_shift = 48;

  Task(Kind kind, std::uint64_t payload) : bits_{payload | static_cast<std::uint64_t>(kind)} {}

  std::uint64_t bits_;
};

/// An object's first slots often lie in the cache line after its header.
[[gnu::always_inline]] inline void prefetch_object(Address start) {
  __builtin_prefetch(pointer_at(start), 1);
  __builtin_prefetch(pointer_at(start + 3 * word_bytes), 1);
}

}  // namespace tenure::gc
