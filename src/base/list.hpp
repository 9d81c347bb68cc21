// Containers for a collection, which can neither call malloc nor stop halfway.
//
// Invariant no-malloc-in-pause: a thread may be stopped while it holds a lock of malloc, of stdio
// or of the loader. So none of those is called, and no thread is created, from the request to stop
// until the world resumes, or under a lock that a pause takes.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <deque>
#include <mutex>
#include <new>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/address.hpp"

namespace tenure {

/// Memory that the library maps for itself, or failing that takes from a fixed reserve. The whole
/// process shares both.
namespace reserve {

/// Throws std::bad_alloc only if the reserve has run out too.
[[nodiscard]] void* allocate(std::size_t bytes);
void deallocate(void* start, std::size_t bytes) noexcept;

/// False if much of the reserve is in use. Callers that can do without must then leave it to those
/// that cannot.
[[nodiscard]] bool is_ample();
/// Throws std::bad_alloc unless it is.
void require_ample();

/// Where the reserve lies among the statics.
[[nodiscard]] gc::Range fixed_memory();

/// Gives back the free memory that is kept for the next collection.
void release_spares();

/// Held across a fork. No other lock is taken under it.
[[nodiscard]] std::mutex& mutex();

/// A base for classes whose objects a pause may make or destroy.
struct Allocated {
  [[nodiscard]] static void* operator new(std::size_t bytes) { return allocate(bytes); }
  static void operator delete(void* start, std::size_t bytes) { deallocate(start, bytes); }
};

template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class Other>
  Allocator(Allocator<Other> /*other*/) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    static_assert(alignof(T) <= 64);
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

template <class Key, class Value, class Hash = std::hash<Key>>
using Table = std::unordered_map<Key, Value, Hash, std::equal_to<>,
                                 reserve::Allocator<std::pair<const Key, Value>>>;

using Text = std::basic_string<char, std::char_traits<char>, reserve::Allocator<char>>;

/// Joins strings and unsigned numbers, with no malloc and none of {fmt}'s large templates.
template <class... Parts>
[[nodiscard]] Text text_of(const Parts&... parts) {
  Text text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_unsigned_v<Part>) {
      std::array<char, 20> digits{};
      text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), part).ptr);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// For a step that a collection can do without. Says whether it was done. Throwing calls malloc, so
/// in a pause, ask reserve::is_ample() first.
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
template <class Container>
void shrink_if_sparse(Container& table) {
  const std::size_t ample = 8 * table.size() + 256;
  if constexpr (requires { table.capacity(); }) {
    if (table.capacity() > ample) table.shrink_to_fit();
  } else if (table.bucket_count() > ample) {
    if_memory_allows([&] { table.rehash(0); });
  }
}

}  // namespace tenure
