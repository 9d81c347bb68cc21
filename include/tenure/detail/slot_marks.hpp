// Whether a class has a slot anywhere in it, however private. Not for direct use.
//
// Each slot holds an empty mark, and two objects of one type cannot share an address. So a class
// can be laid over a row of marks only if it has none of its own.
#pragma once

#include <bit>
#include <cstddef>
#include <type_traits>

namespace tenure::detail {

struct SlotMark {};

// An empty class with a mark in each of its words.
template <std::size_t bytes>
struct alignas(bytes) RowOfMarks {
  [[no_unique_address]] RowOfMarks<bytes / 2> low;
  [[no_unique_address]] RowOfMarks<bytes / 2> high;
};
template <>
struct alignas(void*) RowOfMarks<sizeof(void*)> : SlotMark {};

template <class T>
struct OverMarks {
  [[no_unique_address]] RowOfMarks<std::bit_ceil(sizeof(T))> marks;
  T value;
};

// This is asked of types that have nothing to do with Tenure, and few of them get past it.
template <class T>
concept HasRoomForMarks = alignof(T) >= alignof(void*) && !std::is_trivially_copyable_v<T> &&
                          !std::is_abstract_v<T> && sizeof(T) <= std::size_t{1} << 24;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

template <class T>
inline constexpr bool has_slot_mark = false;
template <HasRoomForMarks T>
inline constexpr bool has_slot_mark<T> = offsetof(OverMarks<T>, value) != 0;

#pragma GCC diagnostic pop

}  // namespace tenure::detail
