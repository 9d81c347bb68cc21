// What a collection may assume about the blocks of a container. Not for direct use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <tenure/detail/scanned_blocks.h>
#include <tenure/cpp/layout.hpp>

namespace tenure::detail {

// The nodes of libstdc++ are told by their members. The blocks of any other library are roots.
template <class T>
consteval tenure_detail_shape shape_of() {
#ifdef __GLIBCXX__
  if constexpr (requires { &T::_M_left; }) return TENURE_DETAIL_SHAPE_TREE;
  if constexpr (requires { &T::_M_nxt; }) return TENURE_DETAIL_SHAPE_HASH_TABLE;
  if constexpr (requires { &T::_M_next; }) return TENURE_DETAIL_SHAPE_LIST;
  return TENURE_DETAIL_SHAPE_ARRAY;
#else
  return TENURE_DETAIL_SHAPE_UNKNOWN;
#endif
}

template <class T>
inline constexpr bool is_pair = false;
template <class First, class Second>
inline constexpr bool is_pair<std::pair<First, Second>> = true;

template <class T>
inline constexpr bool is_map_entry = false;
template <class Key, class Mapped>
inline constexpr bool is_map_entry<std::pair<const Key, Mapped>> = true;

// Adds the words of a `T` that are slots for as long as it lives. Keys are left out, which pins
// their objects, since they may be ordered or hashed by address.
template <class T>
void add_certain_slots(std::vector<std::size_t>& offsets, std::size_t base) {
  if constexpr (std::is_const_v<T>) {
    return;
  } else if constexpr (AnySlot<T> || HasReferences<T>) {
    add_slots<T>(offsets, base);
  } else if constexpr (is_std_array<T>) {
    using Element = typename T::value_type;
    for (std::size_t index = 0; index < std::tuple_size_v<T>; ++index) {
      if (index * sizeof(Element) >= TENURE_DETAIL_LAYOUT_SLOT_BITS * sizeof(Slot)) break;
      add_certain_slots<Element>(offsets, base + index * sizeof(Element));
    }
  } else if constexpr (is_pair<T> && requires { &T::first, &T::second; }) {
    add_certain_slots<typename T::first_type>(offsets, base + offset_of_member<T>(&T::first));
    add_certain_slots<typename T::second_type>(offsets, base + offset_of_member<T>(&T::second));
  } else if constexpr (requires(T & node) { &T::_M_storage, node._M_valptr(); }) {
    using Element = std::remove_pointer_t<decltype(std::declval<T&>()._M_valptr())>;
    if constexpr (shape_of<T>() == TENURE_DETAIL_SHAPE_LIST || is_map_entry<Element>) {
      add_certain_slots<Element>(offsets, base + offset_of_member<T>(&T::_M_storage));
    }
  }
}

template <class T>
[[gnu::cold]] std::uint64_t find_block_layout() {
  constexpr std::size_t slot_bits = TENURE_DETAIL_LAYOUT_SLOT_BITS;
  constexpr std::uint64_t words = sizeof(T) / alignof(Slot);
  if (words >> (64 - slot_bits) != 0) return 0;
  std::vector<std::size_t> offsets;
  add_certain_slots<T>(offsets, 0);
  std::uint64_t layout = 0;
  for (const std::size_t offset : offsets) {
    const std::size_t word = offset / sizeof(Slot);
    if (word < slot_bits) layout |= words << slot_bits | std::uint64_t{1} << word;
  }
  return layout;
}

template <class T>
std::uint64_t block_layout_of() {
  static const std::uint64_t layout = find_block_layout<T>();
  return layout;
}

}  // namespace tenure::detail
