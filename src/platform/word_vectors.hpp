// Vectors of words that other threads read and write meanwhile, one word at a time.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/atomics.hpp"
#include "base/units.hpp"

namespace tenure::gc {

// ThreadSanitizer knows neither that a vector's words are atomic, nor what a fence orders.
#if defined(__SANITIZE_THREAD__)
constexpr bool accesses_word_by_word = true;
#elif defined(__has_feature)
constexpr bool accesses_word_by_word = __has_feature(thread_sanitizer);
#else
constexpr bool accesses_word_by_word = false;
#endif

// GCC cannot subscript a vector whose size depends on a template's parameter.
template <std::size_t lanes>
struct WordVectorTypes;
template <>
struct WordVectorTypes<2> {
  using InRegister [[gnu::vector_size(2 * word_bytes)]] = std::uintptr_t;
  using InMemory [[gnu::aligned(word_bytes), gnu::may_alias]] = InRegister;
};
template <>
struct WordVectorTypes<4> {
  using InRegister [[gnu::vector_size(4 * word_bytes)]] = std::uintptr_t;
  using InMemory [[gnu::aligned(word_bytes), gnu::may_alias]] = InRegister;
};

/// No word is torn. AArch64 makes a vector access that is aligned to 8 bytes a set of atomic 8-byte
/// ones. x86-64 CPUs split one only at multiples of 8, as the array copies of HotSpot and Go
/// assume. The accesses are volatile so that the compiler neither repeats them nor calls memcpy.
///
/// Vectors are passed by reference, since by value their calling convention depends on the target.
template <std::size_t lanes>
struct WordVectors {
  using Vector = typename WordVectorTypes<lanes>::InRegister;
  using InMemory = typename WordVectorTypes<lanes>::InMemory;
  static_assert(alignof(InMemory) == word_bytes);

  [[gnu::always_inline]] static void load(Vector& into, const std::uintptr_t* from) {
    if constexpr (accesses_word_by_word) {
      for (std::size_t lane = 0; lane < lanes; ++lane) into[lane] = load_acquire(from[lane]);
    } else {
      into = *reinterpret_cast<const volatile InMemory*>(from);
    }
  }

  [[gnu::always_inline]] static void store(std::uintptr_t* to, const Vector& words) {
    if constexpr (accesses_word_by_word) {
      for (std::size_t lane = 0; lane < lanes; ++lane) store_release(to[lane], words[lane]);
    } else {
      *reinterpret_cast<volatile InMemory*>(to) = words;
    }
  }

  /// Makes the loads before it acquire, and the stores after it release.
  [[gnu::always_inline]] static void order() {
    if constexpr (!accesses_word_by_word) std::atomic_thread_fence(std::memory_order_acq_rel);
  }

  [[nodiscard, gnu::always_inline]] static bool has_any_bit(const Vector& words) {
    std::uintptr_t all = 0;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) all |= words[lane];
    return all != 0;
  }
};

/// Every CPU has vectors of two words. Those of four need AVX2.
enum class VectorWidth : std::uint8_t { two_words, four_words };

// Lets a function, and all that is inlined into it, use vectors of four words.
#ifdef __x86_64__
#define TENURE_FOUR_WORD_VECTORS [[gnu::target("avx2")]]
#else
#define TENURE_FOUR_WORD_VECTORS
#endif

[[nodiscard]] inline VectorWidth widest_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return VectorWidth::four_words;
#endif
  return VectorWidth::two_words;
}

}  // namespace tenure::gc
