// Atomic access to plain memory: the heap and its side tables are mapped, not constructed.
#pragma once

#include <type_traits>

namespace tenure::gc {

/// Whether other threads write the same words. `exclusive` code pays for no atomic instructions.
enum class Sharing { exclusive, shared };

template <class T>
[[nodiscard]] inline T load_relaxed(const T& place) {
  return __atomic_load_n(&place, __ATOMIC_RELAXED);
}

template <class T>
[[nodiscard]] inline T load_acquire(const T& place) {
  return __atomic_load_n(&place, __ATOMIC_ACQUIRE);
}

template <class T>
inline void store_relaxed(T& place, std::type_identity_t<T> value) {
  __atomic_store_n(&place, value, __ATOMIC_RELAXED);
}

template <class T>
inline void store_release(T& place, std::type_identity_t<T> value) {
  __atomic_store_n(&place, value, __ATOMIC_RELEASE);
}

/// Acquires and releases. On failure, `expected` becomes what `place` held.
template <class T>
inline bool compare_exchange(T& place, T& expected, std::type_identity_t<T> desired) {
  return __atomic_compare_exchange_n(&place, &expected, desired, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

}  // namespace tenure::gc
