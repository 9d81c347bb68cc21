// The allocator of a class that may have slots in it. Not for direct use.
//
// One source file may declare a container where its element is complete, and another where it is
// not. A third may never have seen Tenure. They all share that container, so this has the layout of
// the usual allocator, and its effect too if there turn out to be no slots. It thus has no room for
// a tag, which the library keeps for it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#include <tenure/cpp/scanned_allocator.hpp>
#include <tenure/detail/contents.hpp>

namespace tenure::detail {

// Source files can differ about a class whose only slots lie in its containers. This is not const,
// so that all of them use the one answer that the linker keeps.
template <class T>
inline constinit bool lies_in_scanned_memory = has_slots<T>;

// An allocator may be constructed where `T` is never complete, so it cannot ask about `T`. Code
// that allocates can, and has the answer put here when its module is loaded.
template <class T>
inline constinit std::atomic<tenure_detail_shape> late_shape{TENURE_DETAIL_SHAPE_UNKNOWN};
template <class T>
inline const bool has_late_shape = lies_in_scanned_memory<T> &&
                                   (late_shape<T>.store(shape_of<T>(), std::memory_order_relaxed),
                                    true);

template <class T>
inline constexpr bool is_overaligned = alignof(T) > __STDCPP_DEFAULT_NEW_ALIGNMENT__;

// It calls the form that the usual allocator would, since a program may have replaced them all.
void delete_block(void* block, [[maybe_unused]] std::size_t bytes, auto... alignment) noexcept {
#ifdef __cpp_sized_deallocation
  ::operator delete(block, bytes, alignment...);
#else
  ::operator delete(block, alignment...);
#endif
}

template <class T, class Mark>
class LateAllocator {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using propagate_on_container_move_assignment = std::true_type;
  using is_always_equal = std::true_type;

  constexpr LateAllocator() noexcept {
    if (has_tag()) ::tenure_detail_add_outside_tag(this, shape());
  }
  constexpr LateAllocator(const LateAllocator& /*other*/) noexcept : LateAllocator{} {}
  template <class U>
  constexpr LateAllocator(const LateAllocator<U, Mark>& /*other*/) noexcept : LateAllocator{} {}
  constexpr LateAllocator& operator=(const LateAllocator& /*other*/) = default;
  constexpr ~LateAllocator() {
    if (has_tag()) ::tenure_detail_remove_outside_tag(this);
  }

  // Only for a `T` that is complete by now.
  static constexpr bool is_scanned() { return has_slots<T>; }

  // These are not constexpr, so a compiler instantiates them last, when `T` is complete.
  [[nodiscard]] T* allocate(std::size_t count) {
    if constexpr (may_have_slots<T>) {
      static_cast<void>(&has_late_shape<T>);
      if (lies_in_scanned_memory<T>) return allocate_block<T>(count);
    }
    if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_array_new_length{};
    if constexpr (is_overaligned<T>) {
      return static_cast<T*>(::operator new (count * sizeof(T), std::align_val_t{alignof(T)}));
    } else {
      return static_cast<T*>(::operator new(count * sizeof(T)));
    }
  }

  void deallocate(T* block, std::size_t count) noexcept {
    if constexpr (may_have_slots<T>) {
      static_cast<void>(&has_late_shape<T>);
      if (lies_in_scanned_memory<T>) return tenure_scanned_free(block);
    }
    if constexpr (is_overaligned<T>) {
      delete_block(block, count * sizeof(T), std::align_val_t{alignof(T)});
    } else {
      delete_block(block, count * sizeof(T));
    }
  }

  template <class U>
  void destroy(U* element) noexcept(std::is_nothrow_destructible_v<U>) {
    destroy_in_block(element);
  }

  template <class U>
  constexpr bool operator==(const LateAllocator<U, Mark>& /*other*/) const noexcept {
    return true;
  }

 private:
  static tenure_detail_shape shape() { return late_shape<T>.load(std::memory_order_relaxed); }
  static constexpr bool has_tag() {
    return !std::is_constant_evaluated() && shape() != TENURE_DETAIL_SHAPE_UNKNOWN;
  }

  [[no_unique_address]] Mark mark_;
};

}  // namespace tenure::detail
