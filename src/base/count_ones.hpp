#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tenure::gc {

/// The earliest x86-64 CPUs and QEMU's default one have no instruction for this, so std::popcount
/// is a call. Here the others pay only a branch that always goes the same way.
[[nodiscard, gnu::always_inline]] inline std::size_t count_ones(std::uint64_t word) {
#if defined(__x86_64__) && !defined(__POPCNT__)
  if (__builtin_cpu_supports("popcnt")) [[likely]] {
    asm volatile("popcnt %0, %0" : "+r"(word) : : "cc");  // Volatile, to stay behind the test.
    return word;
  }
#endif
  return static_cast<std::size_t>(std::popcount(word));
}

}  // namespace tenure::gc
