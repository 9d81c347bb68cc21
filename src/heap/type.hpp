#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include <tenure/c/objects.h>

#include "base/units.hpp"

namespace tenure::gc {

/// The layout of a kind of object. It is data: tracing calls no user code.
struct Type : tenure_type {
  /// The last bit of `doubtful_words`. Each of the others stands for one word of the payload.
  static constexpr std::uint32_t later_words = 1U << 31;
  static constexpr std::size_t bytes_before_later_words = 31 * word_bytes;

  const char* name;
  const std::uint32_t* slot_offsets;  ///< Those within an element follow.
  std::uint32_t slot_count;
  std::uint32_t fixed_bytes;         ///< Of the payload, before any trailing array.
  std::uint16_t element_slot_count;  ///< Of elements that mix slots with other data.
  std::uint8_t alignment;            ///< Of the payload.
  bool elements_are_slots;           ///< Each is one slot or several, and nothing else.
  bool immovable;
  bool is_ephemeron;
  bool can_be_cloned;

  [[nodiscard]] std::span<const std::uint32_t> slots() const { return {slot_offsets, slot_count}; }
  [[nodiscard]] std::span<const std::uint32_t> slots_in_element() const {
    return {slot_offsets + slot_count, element_slot_count};
  }
  [[nodiscard]] bool has_mixed_elements() const { return element_slot_count != 0; }
  [[nodiscard]] bool elements_can_be_pointers() const {
    return element_bytes >= word_bytes && !elements_are_slots;
  }

  /// The size of an object, header included. Empty if it overflows.
  [[nodiscard]] std::optional<std::size_t> object_bytes(std::size_t length) const;
};

static_assert(sizeof(Type) == TENURE_DETAIL_TYPE_BYTES);

struct Member {
  std::string name;
  std::size_t offset;
  std::size_t bytes;
};

/// Every type in the process. A header names its type by an index, which leaves room for a hash.
/// Entries never change, and are published by whatever publishes the pointer to them.
class TypeTable {
 public:
  static constexpr std::size_t capacity = 1 << 16;

  /// Throws Failure if the layout is impossible or the table is full.
  static const Type& define(const tenure_type_spec& spec, bool is_ephemeron = false);

  [[nodiscard]] static constexpr const Type& at(std::size_t index) { return types_[index]; }
  [[nodiscard]] static bool is_defined(std::size_t index) { return at(index).name != nullptr; }

  /// Those that were given names. Not for a pause.
  [[nodiscard]] static std::span<const Member> members_of(std::size_t index);

  /// Held across a fork.
  [[nodiscard]] static std::mutex& mutex();

 private:
  static std::array<Type, capacity> types_;  // Index 0 is left for fillers.
};

}  // namespace tenure::gc
