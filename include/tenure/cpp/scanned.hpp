// Memory from `new`, in which plain pointers keep their objects alive.
#pragma once

#include <cstddef>
#include <new>

#include <tenure/c/roots.h>
#include <tenure/detail/scanned_blocks.h>
#include <tenure/cpp/errors.hpp>

namespace tenure {

/// A base for a coroutine's promise, or for any class that is made with `new`. The whole frame or
/// object is then a root: what it points at, or into, stays alive and in place.
struct Scanned {
  [[nodiscard]] static void* operator new(std::size_t bytes) {
    return detail::check(tenure_scanned_alloc(bytes));
  }
  [[nodiscard]] static void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return detail::check(
        tenure_detail_scanned_alloc(bytes, static_cast<std::size_t>(alignment), 0));
  }
  [[nodiscard]] static void* operator new[](std::size_t bytes) { return operator new(bytes); }
  [[nodiscard]] static void* operator new[](std::size_t bytes, std::align_val_t alignment) {
    return operator new(bytes, alignment);
  }

  static void operator delete(void* memory) noexcept { tenure_scanned_free(memory); }
  static void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    tenure_scanned_free(memory);
  }
  static void operator delete[](void* memory) noexcept { tenure_scanned_free(memory); }
  static void operator delete[](void* memory, std::align_val_t /*alignment*/) noexcept {
    tenure_scanned_free(memory);
  }
};

}  // namespace tenure
