// Hash tables that do not keep their keys alive. Both have the rules of a `Vector`, and iterate in
// the order of insertion. An entry goes when a collection finds its key dead.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <tenure/cpp/keys.hpp>
#include <tenure/cpp/make.hpp>
#include <tenure/detail/weak_entries.hpp>

namespace tenure {

/// Holds at most one `T` for each key, for as long as something else keeps that `T` alive.
///
/// `Hash` takes a key. `Equal` takes a `T*` and a key, and says whether the object stands for the
/// key. The defaults suit `InternTable<String>`, whose keys are `std::string_view`.
template <class T, class Hash = KeyHash<Ref<T>>, class Equal = KeyEqual<Ref<T>>>
class InternTable {
  detail::WeakEntries<T> entries_;

  static T* read(T* object, const Ephemeron<T>*) noexcept { return object; }

 public:
  /// Yields a `T*`. Interning a new key invalidates it.
  using iterator = typename detail::WeakEntries<T>::template Iterator<&read>;

  static constexpr auto references = fields(&InternTable::entries_);

  /// The object for `key`, or null.
  [[nodiscard]] T* find(const auto& key) const { return find(key, Hash{}(key)); }

  /// The object for `key`. If there is none, `create()` makes it, and may intern other keys.
  T* intern(const auto& key, auto create) {
    const std::size_t hash = Hash{}(key);
    if (T* const found = find(key, hash)) return found;
    T* const object = create();
    entries_.add(hash, object, nullptr);
    return object;
  }
  /// The same, with `make<T>(key)` for a new object.
  T* intern(const auto& key) {
    return intern(key, [&] { return make<T>(key); });
  }

  /// Counts the objects that have not been found dead, in linear time.
  [[nodiscard]] std::size_t size() const noexcept { return entries_.count(); }
  /// Forgets every object.
  void clear() noexcept { entries_.clear(); }

  [[nodiscard]] iterator begin() const noexcept { return {entries_, 0}; }
  [[nodiscard]] iterator end() const noexcept { return {}; }

 private:
  [[nodiscard]] T* find(const auto& key, std::size_t hash) const {
    return entries_.find(hash, [&](T* object) { return Equal{}(object, key); }).key;
  }
};

/// Maps objects, by identity, to values. An entry keeps its value alive for as long as something
/// else keeps its key alive, so a value may point back at its key. `Mapped` is a `Ref` or `Slot`.
template <class Key, AnySlot Mapped = Slot>
class WeakMap {
  detail::WeakEntries<Key> entries_;

  static std::pair<Key*, Loaded<Mapped>> read(Key* key, const Ephemeron<Key>* entry) noexcept {
    const Value value = entry->value();
    if constexpr (std::same_as<Mapped, Slot>) {
      return {key, value};
    } else {
      return {key, static_cast<Loaded<Mapped>>(value.as<void>())};
    }
  }

 public:
  /// Yields a `std::pair` of a key and its value. Adding a key invalidates it; erasing does not.
  using iterator = typename detail::WeakEntries<Key>::template Iterator<&read>;

  static constexpr auto references = fields(&WeakMap::entries_);

  /// The value for `key`, if it has one.
  [[nodiscard]] std::optional<Loaded<Mapped>> get(const Key* key) const noexcept {
    const auto found = find(key);
    if (found.key == nullptr) return std::nullopt;
    const Loaded<Mapped> value = read(found.key, found.entry).second;
    keep_alive(key);
    return value;
  }
  /// Whether `key` has a value.
  [[nodiscard]] bool contains(const Key* key) const noexcept { return find(key).key != nullptr; }

  /// Gives `key` a value, in place of any that it had. Throws `UsageError` for a null key.
  void set(Key* key, Loaded<Mapped> value) {
    if (const auto found = find(key); found.key != nullptr) return found.entry->set_value(value);
    entries_.add(KeyHash<Ref<void>>{}(key), key, value);
  }
  /// Drops the entry for `key`, and returns how many there were: 0 or 1.
  std::size_t erase(const Key* key) noexcept {
    const auto found = find(key);
    if (found.key == nullptr) return 0;
    entries_.erase(found.position);
    return 1;
  }
  /// Drops every entry.
  void clear() noexcept { entries_.clear(); }

  /// Counts the entries whose keys have not been found dead, in linear time.
  [[nodiscard]] std::size_t size() const noexcept { return entries_.count(); }

  [[nodiscard]] iterator begin() const noexcept { return from(0); }
  [[nodiscard]] iterator end() const noexcept { return {}; }
  /// The first entry at or after an iterator's `position()`, for a walk that holds only a number.
  [[nodiscard]] iterator from(std::size_t position) const noexcept { return {entries_, position}; }

 private:
  [[nodiscard]] auto find(const Key* key) const noexcept {
    return entries_.find(KeyHash<Ref<void>>{}(key), [key](const Key* held) { return held == key; });
  }
};

}  // namespace tenure
