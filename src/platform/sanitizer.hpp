// The sanitizers' interfaces, bound weakly so that a plain library serves a sanitized program.
#pragma once

#include <cstddef>

#include "base/address.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* start, std::size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t bytes);
[[gnu::weak]] void* __asan_get_current_fake_stack();
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void* stack, void* at, void** begin, void** end);
[[gnu::weak]] void __lsan_ignore_object(const void* object);
[[gnu::weak]] void __tsan_acquire(void* address);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

/// For a function that may run in the middle of ThreadSanitizer's runtime, and so must not call it.
#if defined(__clang__)
#define TENURE_UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation))
#else
#define TENURE_UNINSTRUMENTED __attribute__((no_sanitize_thread))
#endif

namespace tenure::gc::sanitizer {

[[nodiscard]] inline bool present() { return __asan_poison_memory_region != nullptr; }

[[nodiscard]] inline bool watches_threads() { return __tsan_acquire != nullptr; }

/// Has any use of the range reported.
inline void forbid(Range range) {
  if (present()) __asan_poison_memory_region(pointer_at(range.begin), range.size());
}

inline void allow(Range range) {
  if (present()) __asan_unpoison_memory_region(pointer_at(range.begin), range.size());
}

/// For memory from malloc to which only a mapping points, where the leak check does not look.
inline void take_as_reachable(const void* object) {
  if (__lsan_ignore_object != nullptr) __lsan_ignore_object(object);
}

/// Where this thread's locals live when use-after-return detection moves them off its stack.
[[nodiscard]] inline void* current_fake_stack() {
  return present() ? __asan_get_current_fake_stack() : nullptr;
}

/// The live fake frame that holds `address`, or an empty range.
[[nodiscard]] inline Range fake_frame_at(void* fake_stack, Address address) {
  void* begin = nullptr;
  void* end = nullptr;
  if (__asan_addr_is_in_fake_stack(fake_stack, pointer_at(address), &begin, &end) == nullptr) {
    return {};
  }
  return {address_of(begin), address_of(end)};
}

}  // namespace tenure::gc::sanitizer
