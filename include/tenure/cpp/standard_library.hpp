// Makes the standard containers safe for slots, with nothing for a program to write.
//
// std::allocator gives scanned memory to a `Ref`, a `Slot`, and any type that has one in it.
#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstddef>
#include <deque>
#include <memory>
#include <new>
#include <type_traits>

#include <tenure/cpp/keys.hpp>
#include <tenure/cpp/scanned_allocator.hpp>
#include <tenure/detail/contents.hpp>
#include <tenure/detail/late_allocator.hpp>

namespace tenure {

/// Slots compare as their values' bits do. The keys of a standard container stay in place, so their
/// order lasts.
template <std::same_as<Slot> S>
[[nodiscard]] bool operator==(const S& left, const S& right) noexcept {
  return left.get() == right.get();
}
template <std::same_as<Slot> S>
[[nodiscard]] std::strong_ordering operator<=>(const S& left, const S& right) noexcept {
  return left.get().bits() <=> right.get().bits();
}

namespace detail {

// Nested, so that a call with one does not instantiate `T`.
template <class T>
struct About {
  struct Question {};
};

// A specialization may not apply to a type for which std::allocator was instantiated before it was
// declared. Its declaration asks about those, and gets `plain` as is_specialized() comes after it.
template <class T>
constexpr Contents find_element_contents() {
  if constexpr (std::is_same_v<T, std::remove_cv_t<T>> &&
                requires { is_specialized(typename About<T>::Question{}); }) {
    return contents<T, T>;
  } else {
    return Contents::plain;
  }
}

template <class T>
inline constexpr Contents element_contents = find_element_contents<T>();

template <class T>
concept EvidentElement = (element_contents<T> == Contents::evident);
template <class T>
concept FoundElement = (element_contents<T> == Contents::found);
template <class T>
concept LateElement = FoundElement<T> ||(element_contents<T> == Contents::unknown);

template <class T>
using MarkFor = std::conditional_t<FoundElement<T>, SlotMark, MaybeMark>;

}  // namespace detail
}  // namespace tenure

template <tenure::detail::EvidentElement T>
class std::allocator<T> : public tenure::ScannedAllocator<T> {
 public:
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;

  template <class U>
  struct rebind {
    using other = std::conditional_t<std::is_same_v<U, T>, allocator, tenure::ScannedAllocator<U>>;
  };

  constexpr allocator() noexcept = default;
  template <class U>
  constexpr allocator(const allocator<U>& /*other*/) noexcept {}
  template <class U>
  constexpr allocator(const tenure::ScannedAllocator<U>& /*other*/) noexcept {}
};

template <tenure::detail::LateElement T>
class std::allocator<T> : public tenure::detail::LateAllocator<T, tenure::detail::MarkFor<T>> {
 public:
  constexpr allocator() noexcept = default;
  template <class U>
  constexpr allocator(const allocator<U>& /*other*/) noexcept {}
  template <class U>
  constexpr allocator(
      const tenure::detail::LateAllocator<U, tenure::detail::MarkFor<T>>& /*other*/) noexcept {}

  // Only std::allocator itself may allocate in a constant expression.
  [[nodiscard]] constexpr T* allocate(std::size_t count) {
    if (std::is_constant_evaluated()) return static_cast<T*>(::operator new(count * sizeof(T)));
    return allocator::LateAllocator::allocate(count);
  }
  constexpr void deallocate(T* block, std::size_t count) {
    if (std::is_constant_evaluated()) return ::operator delete(block);
    allocator::LateAllocator::deallocate(block, count);
  }
};

// A container that uses std::allocator itself takes short cuts past destroy(), so these two have it
// use the base. One whose elements may have no slots keeps its short cuts.
template <tenure::detail::EvidentElement T>
struct std::allocator_traits<std::allocator<T>>
    : std::allocator_traits<tenure::ScannedAllocator<T>> {
  using allocator_type = std::allocator<T>;
};
template <tenure::detail::FoundElement T>
struct std::allocator_traits<std::allocator<T>>
    : std::allocator_traits<tenure::detail::LateAllocator<T, tenure::detail::SlotMark>> {
  using allocator_type = std::allocator<T>;
};

namespace tenure::detail {
template <class Question>
void is_specialized(Question question);
}  // namespace tenure::detail

/// Hashes an object by its identity.
template <class T>
struct std::hash<tenure::Ref<T>> {
  std::size_t operator()(const tenure::Ref<T>& slot) const noexcept {
    return tenure::KeyHash<tenure::Slot>{}(slot.get());
  }
};

/// Hashes an immediate by its value and an object by its identity.
template <>
struct std::hash<tenure::Slot> : tenure::KeyHash<tenure::Slot> {};

#ifdef __GLIBCXX__
// Moved by its bytes, a deque would leave its tag behind.
template <tenure::detail::LateElement T>
struct std::__is_bitwise_relocatable<std::deque<T>> : std::false_type {};

// std::stable_sort() and its kin would move elements to memory that no allocator gave. Without that
// buffer they work in place.
template <class Iterator, class T>
requires tenure::detail::has_slots<T>
class std::_Temporary_buffer<Iterator, T> {
 public:
  using value_type = T;
  using size_type = std::ptrdiff_t;

  _Temporary_buffer(Iterator /*seed*/, size_type wanted) : wanted_{wanted} {}

  [[nodiscard]] size_type requested_size() const { return wanted_; }
  // NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): its newer name.
  [[nodiscard]] size_type _M_requested_size() const { return wanted_; }
  [[nodiscard]] size_type size() const { return 0; }
  [[nodiscard]] T* begin() const { return nullptr; }
  [[nodiscard]] T* end() const { return nullptr; }

 private:
  size_type wanted_;
};
#endif
