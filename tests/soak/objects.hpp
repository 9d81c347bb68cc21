// The objects that the random program makes. All begin alike, so that any thread can check any one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <tenure/tenure.hpp>

#include "soak/random.hpp"

namespace tenure::soak {

using Id = std::uint32_t;

/// The start of every object. It never changes, and `length` slots or words of data follow it.
struct Head {
  Head(std::size_t word_count, Id name) : length{word_count}, id{name}, seal{expected_seal()} {}

  [[nodiscard]] std::uint32_t expected_seal() const {
    return static_cast<std::uint32_t>(mix(length << 32 | id)) | 1;
  }
  [[nodiscard]] std::size_t bytes() const { return 8 + sizeof(Head) + 8 * length; }
  [[nodiscard]] std::span<Slot> slots() { return {reinterpret_cast<Slot*>(this + 1), length}; }
  [[nodiscard]] std::span<std::uint64_t> data() {
    return {reinterpret_cast<std::uint64_t*>(this + 1), length};
  }

  std::size_t length;
  Id id;
  std::uint32_t seal;
};

enum class Mobility { movable, immovable };

/// Objects above these sizes are medium and large.
inline constexpr std::size_t max_small_bytes = std::size_t{32} << 10;
inline constexpr std::size_t max_medium_bytes = std::size_t{256} << 10;

/// An object of null slots, or of zero words. Both check that the heap did zero it.
[[nodiscard]] Head* make_table(Id id, std::size_t length, Mobility mobility = Mobility::movable);
[[nodiscard]] Head* make_data(Id id, std::size_t length, Mobility mobility = Mobility::movable);

/// The object that `value` points at, once its head is seen to be intact.
Head* checked(Value value);

/// Checks the heads of all the objects that `object` points at.
void check_neighbours(Head& object);

/// An object whose constructor allocates, and may collect, between its barrier-free stores.
struct Branch {
  template <class Grow>
  Branch(Id id, Grow grow) : head{3, id}, first{grow()}, second{grow()}, third{grow()} {}

  Head head;
  Slot first;
  Slot second;
  Slot third;
  static constexpr auto references = fields(&Branch::first, &Branch::second, &Branch::third);
};

}  // namespace tenure::soak
