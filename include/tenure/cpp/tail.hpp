// Objects that end in an array, such as a runtime's strings, tuples and closures.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <tenure/cpp/array.hpp>
#include <tenure/cpp/make.hpp>

namespace tenure {

/// The array that follows an object from `make_with_tail()`. `T` must be the type that it was made
/// with.
template <detail::HasTail T>
[[nodiscard]] auto& tail_of(T* object) noexcept {
  using Tail = Array<typename T::TailElement>;
  using Qualified = std::conditional_t<std::is_const_v<T>, const Tail, Tail>;
  return *reinterpret_cast<Qualified*>(reinterpret_cast<std::uintptr_t>(object) +
                                       detail::tail_offset<T>);
}

/// A new `T`, followed by `length` zeroed elements of its `TailElement`, which may be whatever an
/// `Array` holds. Its constructor may use them. Otherwise as `make()`.
template <detail::HasTail T, class... Args>
[[gnu::always_inline]] inline T* make_with_tail(std::size_t length, Args&&... args) {
  using Element = typename T::TailElement;
  static_assert(alignof(Element) <= alignof(std::size_t),
                "a tail's elements are aligned to at most 8 bytes");
  void* memory = detail::check(tenure_make_array(detail::type_of<T, Element>(), length));
  T* object = detail::construct<T>(memory, std::forward<Args>(args)...);
  if constexpr (!std::is_trivially_destructible_v<T>) detail::destroy_when_unreachable(object);
  return object;
}

}  // namespace tenure
