// Heap arrays of a fixed length.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include <tenure/cpp/layout.hpp>

namespace tenure {

/// A heap array of slots, of plain data or of structs that mix them, made by `make_array()`.
template <class T>
class Array {
 public:
  using value_type = T;

  Array() = delete;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] T* data() noexcept { return reinterpret_cast<T*>(this + words_before_data()); }
  [[nodiscard]] const T* data() const noexcept {
    return reinterpret_cast<const T*>(this + words_before_data());
  }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size_; }
  [[nodiscard]] const T* end() const noexcept { return data() + size_; }

  /// An element. The index is not checked.
  T& operator[](std::size_t index) noexcept {
    keep_alive(this);  // For a[i - n], the compiler could otherwise hold only a - n.
    return data()[index];
  }
  const T& operator[](std::size_t index) const noexcept {
    keep_alive(this);
    return data()[index];
  }

 private:
  static constexpr std::size_t words_before_data() {
    return std::max<std::size_t>(alignof(T) / sizeof(Array), 1);
  }

  std::size_t size_;
};

namespace detail {
template <class T>
struct ElementOf<Array<T>> {
  using type = T;
};
}  // namespace detail

/// A new array of `length` zeroed elements. A safepoint. Throws as `make()` does.
template <class T>
[[gnu::always_inline]] inline Array<T>* make_array(std::size_t length) {
  const tenure_type* const type = detail::type_of<Array<T>, T>();
  if constexpr (alignof(T) > alignof(Array<T>)) {
    return static_cast<Array<T>*>(detail::check(tenure_detail_allocate_slow(type, length)));
  }
  constexpr std::size_t fixed_bytes = TENURE_DETAIL_HEADER_BYTES + sizeof(Array<T>);
  const bool is_doubtful = !detail::is_plain_data<T>() && type->doubtful_words != 0;
  return static_cast<Array<T>*>(detail::check(
      tenure_detail_allocate_array(type, fixed_bytes, sizeof(T), 0, length, is_doubtful)));
}

}  // namespace tenure
