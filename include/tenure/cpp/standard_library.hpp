// Makes the standard containers safe for slots, with nothing for a program to write.
//
// std::allocator gives scanned memory to a `Ref`, a `Slot` or a struct that has `references`, and
// to pairs, tuples, arrays, optionals, variants, aggregates and containers of those.
#pragma once

#include <algorithm>
#include <atomic>
#include <compare>
#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>

#include <tenure/cpp/keys.hpp>
#include <tenure/cpp/scanned_allocator.hpp>
#include <tenure/detail/contents.hpp>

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
concept ElementWithSlots = (element_contents<T> == Contents::slots);
template <class T>
concept IncompleteElement = (element_contents<T> == Contents::unknown);

// An allocator may be constructed where `T` is never complete, so it cannot ask about `T`. Code
// that allocates can, and has the answer put here when its module is loaded.
template <class T>
inline constinit std::atomic<tenure_detail_shape> late_shape{TENURE_DETAIL_SHAPE_UNKNOWN};
template <class T>
inline const bool has_late_shape = (late_shape<T>.store(shape_of<T>(), std::memory_order_relaxed),
                                    true);

}  // namespace detail
}  // namespace tenure

template <tenure::detail::ElementWithSlots T>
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

// A container that uses std::allocator itself takes short cuts past destroy().
template <tenure::detail::ElementWithSlots T>
struct std::allocator_traits<std::allocator<T>>
    : std::allocator_traits<tenure::ScannedAllocator<T>> {
  using allocator_type = std::allocator<T>;
};

// An incomplete type may turn out to hold slots. For one that does not, this must be the usual
// allocator in layout and in effect, since code that never saw it may share the container. It thus
// has no room for a tag, which the library keeps for it.
template <tenure::detail::IncompleteElement T>
class std::allocator<T> {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using propagate_on_container_move_assignment = std::true_type;
  using is_always_equal = std::true_type;

  constexpr allocator() noexcept {
    if (has_tag()) ::tenure_detail_add_outside_tag(this, shape());
  }
  constexpr allocator(const allocator& /*other*/) noexcept : allocator{} {}
  template <class U>
  constexpr allocator(const allocator<U>& /*other*/) noexcept : allocator{} {}
  constexpr allocator& operator=(const allocator& /*other*/) = default;
  constexpr ~allocator() {
    if (has_tag()) ::tenure_detail_remove_outside_tag(this);
  }

  /// Only for a `T` that is complete by now.
  static constexpr bool is_scanned() { return tenure::detail::allocates_slots<allocator>; }

  [[nodiscard]] constexpr T* allocate(std::size_t count) {
    if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length{};
    if (std::is_constant_evaluated()) return static_cast<T*>(::operator new(count * sizeof(T)));
    return static_cast<T*>(take(count * sizeof(T)));
  }

  constexpr void deallocate(T* block, std::size_t /*count*/) {
    if (std::is_constant_evaluated()) return ::operator delete(block);
    give_back(block);
  }

 private:
  static tenure_detail_shape shape() {
    return tenure::detail::late_shape<T>.load(std::memory_order_relaxed);
  }
  static constexpr bool has_tag() {
    return !std::is_constant_evaluated() && shape() != TENURE_DETAIL_SHAPE_UNKNOWN;
  }

  // These are not constexpr, so a compiler instantiates them last, when `T` is complete.
  static void* take(std::size_t bytes) {
    if constexpr (is_scanned()) {
      static_cast<void>(&tenure::detail::has_late_shape<T>);
      return tenure::detail::check(tenure_detail_scanned_alloc(bytes, alignof(T), 0));
    } else if constexpr (alignof(T) > __STDCPP_DEFAULT_NEW_ALIGNMENT__) {
      return ::operator new (bytes, std::align_val_t{alignof(T)});
    } else {
      return ::operator new(bytes);
    }
  }

  static void give_back(T* block) {
    if constexpr (is_scanned()) {
      static_cast<void>(&tenure::detail::has_late_shape<T>);
      tenure_scanned_free(block);
    } else if constexpr (alignof(T) > __STDCPP_DEFAULT_NEW_ALIGNMENT__) {
      ::operator delete (block, std::align_val_t{alignof(T)});
    } else {
      ::operator delete(block);
    }
  }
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
// std::stable_sort() and its kin would move elements to memory that no allocator gave. Without that
// buffer they work in place.
template <class Iterator, tenure::detail::ElementWithSlots T>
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
