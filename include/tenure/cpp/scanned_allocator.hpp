// Memory for standard containers, in which plain pointers keep their objects alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>

#include <tenure/c/roots.h>
#include <tenure/cpp/errors.hpp>
#include <tenure/detail/block_layout.hpp>

namespace tenure {
namespace detail {

template <class T>
[[nodiscard]] T* allocate_block(std::size_t count) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, sizeof(T), &bytes)) throw std::bad_array_new_length{};
  return static_cast<T*>(
      check(tenure_detail_scanned_alloc(bytes, alignof(T), block_layout_of<T>())));
}

// Spare room in a block is zero, so that it keeps nothing alive. A thread may be stopped between
// any two stores, so each writes a whole word.
template <class T>
void destroy_in_block(T* element) noexcept(std::is_nothrow_destructible_v<T>) {
  std::destroy_at(element);
  if constexpr (alignof(T) >= alignof(Slot)) {
    using Word [[gnu::may_alias]] = std::uintptr_t;
    auto* const words = static_cast<Word*>(const_cast<void*>(static_cast<const void*>(element)));
    for (std::size_t offset = 0; offset < sizeof(T); offset += sizeof(Word)) {
      __atomic_store_n(words + offset / sizeof(Word), 0, __ATOMIC_RELAXED);
    }
  }
}

}  // namespace detail

/// An allocator for standard containers whose elements hold plain pointers, `Value`s, or slots that
/// their type does not show. What those point at, or into, stays alive and in place. A container
/// that lies in a heap object is traced as part of it; any other is a root. It needs no heap.
template <class T>
class ScannedAllocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using is_always_equal = std::true_type;

  // An allocator lies in its container, so it can show a collection where a live one is.
  constexpr ScannedAllocator() noexcept {
    if (std::is_constant_evaluated()) return;
    set_tag(reinterpret_cast<std::uintptr_t>(&tag_) ^
            (TENURE_DETAIL_CONTAINER_TAG + detail::shape_of<T>()));
    tenure_detail_note_container(&tag_);
  }
  constexpr ScannedAllocator(const ScannedAllocator& /*other*/) noexcept : ScannedAllocator{} {}
  template <class U>
  constexpr ScannedAllocator(const ScannedAllocator<U>& /*other*/) noexcept : ScannedAllocator{} {}
  constexpr ScannedAllocator& operator=(const ScannedAllocator& /*other*/) noexcept {
    return *this;
  }
  constexpr ~ScannedAllocator() {
    if (!std::is_constant_evaluated()) set_tag(0);
  }

  static constexpr bool is_scanned() { return true; }

  /// Throws `OutOfMemory`.
  [[nodiscard]] T* allocate(std::size_t count) { return detail::allocate_block<T>(count); }
  void deallocate(T* block, std::size_t /*count*/) noexcept { tenure_scanned_free(block); }

  template <class U>
  void destroy(U* element) noexcept(std::is_nothrow_destructible_v<U>) {
    detail::destroy_in_block(element);
  }

  template <class U>
  constexpr bool operator==(const ScannedAllocator<U>& /*other*/) const noexcept {
    return true;
  }

 private:
  // Atomic, or the compiler would drop the destructor's store.
  void set_tag(std::uintptr_t tag) noexcept { __atomic_store_n(&tag_, tag, __ATOMIC_RELAXED); }

  [[no_unique_address]] detail::SlotMark mark_;
  std::uintptr_t tag_ = 0;
};

}  // namespace tenure
