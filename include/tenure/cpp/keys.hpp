// How the hash tables hash and compare their keys, unless they are told otherwise.
#pragma once

#include <bit>
#include <cstddef>
#include <functional>
#include <string_view>

#include <tenure/cpp/slots.hpp>
#include <tenure/cpp/string.hpp>

namespace tenure {

/// Hashes plain data with `std::hash`.
template <class Key>
struct KeyHash : std::hash<Key> {};

/// Compares plain data with `==`, and objects by identity.
template <class Key>
struct KeyEqual : std::equal_to<Loaded<Key>> {};

/// Hashes a number or an immediate by its value, and an object by its identity, which survives
/// moves.
template <>
struct KeyHash<Slot> {
  std::size_t operator()(Value key) const noexcept {
    if (!key.is_object()) return key.bits();
    return key.is_real() ? std::bit_cast<std::size_t>(key.as_real())
                         : identity_hash(key.as<void>());
  }
};

template <>
struct KeyEqual<Slot> {
  bool operator()(Value held, Value key) const noexcept { return held.is_same(key); }
};

/// Hashes an object by its identity.
template <class T>
struct KeyHash<Ref<T>> {
  std::size_t operator()(const T* key) const noexcept {
    return key != nullptr ? identity_hash(key) : 0;
  }
};

/// Hashes a `String` by its bytes, so a `std::string_view` can look it up. Such a key is never
/// null, and does not change while it is in a table.
template <>
struct KeyHash<Ref<String>> {
  std::size_t operator()(std::string_view key) const noexcept {
    return std::hash<std::string_view>{}(key);
  }
  std::size_t operator()(const String* key) const noexcept { return (*this)(key->view()); }
};

/// Compares a `String` by its bytes.
template <>
struct KeyEqual<Ref<String>> {
  bool operator()(const String* held, std::string_view key) const noexcept { return *held == key; }
  bool operator()(const String* held, const String* key) const noexcept { return *held == *key; }
};

}  // namespace tenure
