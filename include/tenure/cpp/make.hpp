// Allocation of single objects.
#pragma once

#include <atomic>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include <tenure/c/lifetime.h>
#include <tenure/cpp/layout.hpp>

namespace tenure {
namespace detail {

// 0 until the type is defined, and for good if it never goes in an area.
template <class T>
inline constinit std::atomic<std::uint64_t> inline_header{0};
template <class T>
inline constinit std::atomic<bool> is_doubtful{false};

template <class T>
[[gnu::noinline, gnu::returns_nonnull]] void* allocate_slowly() {
  const tenure_type* type = type_of<T>();
  if (!Immovable<T> && alignof(T) <= 8 && inline_header<T>.load(std::memory_order_relaxed) == 0) {
    if constexpr (!is_plain_data<T>())
      is_doubtful<T>.store(type->doubtful_words != 0, std::memory_order_relaxed);
    inline_header<T>.store(type->header, std::memory_order_release);  // Publishes the type.
  }
  return check(tenure_detail_allocate_slow(type, 0));
}

template <class T>
[[gnu::always_inline]] inline void* allocate() {
  const std::size_t bytes = tenure_detail_object_bytes(TENURE_DETAIL_HEADER_BYTES + sizeof(T));
  const std::uint64_t header = inline_header<T>.load(std::memory_order_acquire);
  std::uintptr_t start = 0;
  if (TENURE_UNLIKELY(header == 0) || !tenure_detail_claim(bytes, &start)) {
    return allocate_slowly<T>();
  }
  return tenure_detail_complete(
      start, header | bytes, !is_plain_data<T>() && is_doubtful<T>.load(std::memory_order_relaxed));
}

// Before version 16, Clang builds an aggregate only from braces, which forbid narrowing. A caller
// may leave out the last members.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnarrowing"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
template <class T, class... Args>
[[gnu::always_inline]] inline T* construct(void* memory, Args&&... args) {
  if constexpr (std::is_constructible_v<T, Args...>) {
    return ::new (memory) T(std::forward<Args>(args)...);
  } else {
    return ::new (memory) T{std::forward<Args>(args)...};
  }
}
#pragma GCC diagnostic pop

template <class T>
void destroy_when_unreachable(T* object) {
  const tenure_finalizer destroy = [](void* dead, void*) { static_cast<T*>(dead)->~T(); };
  if (tenure_add_finalizer(object, destroy, nullptr) == TENURE_OK) return;
  object->~T();
  throw_last_error();
}

}  // namespace detail

/// A new `T` in this thread's heap. Its constructor may allocate. A safepoint.
///
/// The collector moves a `T` by copying its bytes, unless it declares
/// `static constexpr bool movable = false` or has a non-trivial destructor. Such a destructor runs
/// as a finalizer. Throws `OutOfMemory`, or `UsageError` if the thread is not attached.
template <class T, class... Args>
[[gnu::always_inline]] inline T* make(Args&&... args) {
  using Object = std::remove_cv_t<T>;
  auto* object = detail::construct<Object>(detail::allocate<Object>(), std::forward<Args>(args)...);
  if constexpr (!std::is_trivially_destructible_v<T>) detail::destroy_when_unreachable(object);
  return object;
}

/// A shallow copy of an object or an `Array`, of the type that it was made with. It runs no
/// constructor, and has an identity hash of its own and no finalizer. A safepoint.
///
/// Throws as `make()` does, or `UsageError` for a type that has a destructor, may not move or has
/// no copy constructor. The last covers weak references, containers, and objects that embed one.
template <class T>
[[nodiscard]] T* clone(const T* object) {
  return static_cast<T*>(detail::check(tenure_clone(object)));
}
template <class T>
[[nodiscard]] auto* clone(const Ref<T>& object) {
  return tenure::clone(object.get());
}
template <class T>
[[nodiscard]] auto* clone(const Root<T>& object) {
  return tenure::clone(object.get());
}

}  // namespace tenure
