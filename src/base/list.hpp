// Containers for a collection, which cannot stop halfway when malloc fails.
#pragma once

#include <cstddef>
#include <deque>
#include <new>
#include <vector>

namespace tenure {

/// Memory from malloc, or failing that from a fixed reserve that the whole process shares.
namespace reserve {

/// Throws std::bad_alloc only if the reserve has run out too.
[[nodiscard]] void* allocate(std::size_t bytes);
void deallocate(void* start, std::size_t bytes) noexcept;

/// Throws std::bad_alloc if much of it is in use. For callers that can fail, and so must leave it
/// to those that cannot.
void require_ample();

template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class Other>
  Allocator(Allocator<Other> /*other*/) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    return static_cast<T*>(reserve::allocate(count * sizeof(T)));
  }
  void deallocate(T* items, std::size_t count) { reserve::deallocate(items, count * sizeof(T)); }
  friend bool operator==(Allocator, Allocator) = default;
};

}  // namespace reserve

template <class T>
using List = std::vector<T, reserve::Allocator<T>>;

template <class T>
using Deque = std::deque<T, reserve::Allocator<T>>;

/// For a step that a collection can do without. Says whether it was done.
template <class Step>
bool if_memory_allows(Step step) {
  try {
    step();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

/// Has a vector or a hash table give back its room, once it uses little of it.
template <class Table>
void shrink_if_sparse(Table& table) {
  const std::size_t ample = 8 * table.size() + 256;
  if constexpr (requires { table.capacity(); }) {
    if (table.capacity() > ample) table.shrink_to_fit();
  } else if (table.bucket_count() > ample) {
    if_memory_allows([&] { table.rehash(0); });
  }
}

}  // namespace tenure
