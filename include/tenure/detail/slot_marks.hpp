// Whether a class has a slot anywhere in it, however private. Not for direct use.
//
// Each slot holds an empty mark, and two objects of one type cannot share an address. So a class
// can be laid over a row of marks only if it has none of its own.
#pragma once

#include <bit>
#include <cstddef>
#include <type_traits>

namespace tenure::detail {

// In a container whose elements may turn out to have slots.
struct MaybeMark {};
struct CertainMark {};
// It is both, so that a class has one layout whichever of the two a container in it has.
struct SlotMark : MaybeMark, CertainMark {};

// An empty class with a mark in each of its words.
template <class Mark, std::size_t bytes>
struct alignas(bytes) RowOfMarks {
  [[no_unique_address]] RowOfMarks<Mark, bytes / 2> low;
  [[no_unique_address]] RowOfMarks<Mark, bytes / 2> high;
};
template <class Mark>
struct alignas(void*) RowOfMarks<Mark, sizeof(void*)> : Mark {};

template <class T, class Mark>
struct OverMarks {
  [[no_unique_address]] RowOfMarks<Mark, std::bit_ceil(sizeof(T))> marks;
  T value;
};

// This is asked of types that have nothing to do with Tenure, and few of them get past it.
template <class T>
concept HasRoomForMarks = alignof(T) >= alignof(void*) && !std::is_trivially_copyable_v<T> &&
                          !std::is_abstract_v<T>;

// A longer row would hold the compiler up, so a larger class is taken to have every mark.
inline constexpr std::size_t longest_row_bytes = std::size_t{1} << 24;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

template <class T, class Mark>
constexpr bool has_mark() {
  if constexpr (!HasRoomForMarks<T>) {
    return false;
  } else if constexpr (sizeof(T) > longest_row_bytes) {
    return true;
  } else {
    using Overlaid = OverMarks<T, Mark>;
    return offsetof(Overlaid, value) != 0;
  }
}

#pragma GCC diagnostic pop

}  // namespace tenure::detail
