// A hash table in the heap.
#pragma once

#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <tenure/cpp/keys.hpp>
#include <tenure/cpp/vector.hpp>
#include <tenure/detail/hash_index.hpp>

namespace tenure {

/// A hash table with the operations of `std::unordered_map` and the rules of a `Vector`. Keys and
/// values are slots or plain data. It iterates in the order of insertion, so in the same order
/// under every collector. Adding a key invalidates iterators and references; erasing one does not.
///
/// `Hash` and `Equal` take `Loaded<Key>`, and must not change the table. A look-up may use any
/// other type of key that both accept; `Equal` gets it second.
template <class Key, class Mapped, class Hash = KeyHash<Key>, class Equal = KeyEqual<Key>>
class HashMap {
  detail::HashIndex index_;
  Vector<Key> keys_;
  Vector<Mapped> values_;
  [[no_unique_address]] Hash hash_;
  [[no_unique_address]] Equal equal_;

  template <class Map>
  class Iterator;

 public:
  using key_type = Key;
  using mapped_type = Mapped;
  using size_type = std::size_t;
  /// Yields a pair of references by value, as in `for (auto [key, value] : map)`.
  using iterator = Iterator<HashMap>;
  using const_iterator = Iterator<const HashMap>;

  static constexpr auto references = fields(&HashMap::index_, &HashMap::keys_, &HashMap::values_);

  /// An empty table. Allocates nothing.
  HashMap() = default;
  /// The same, with functions that have state. They hold no reference to the heap.
  HashMap(Hash hash, Equal equal) : hash_{std::move(hash)}, equal_{std::move(equal)} {}

  [[nodiscard]] std::size_t size() const noexcept { return index_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  [[nodiscard]] iterator begin() noexcept { return {this, index_.next(0)}; }
  [[nodiscard]] const_iterator begin() const noexcept { return from(0); }
  [[nodiscard]] iterator end() noexcept { return {this, none}; }
  [[nodiscard]] const_iterator end() const noexcept { return {this, none}; }
  /// The first entry at or after an iterator's `position()`, for a walk that holds only a number.
  [[nodiscard]] const_iterator from(std::size_t position) const noexcept {
    return {this, index_.next(position)};
  }

  /// The entry for `key`, or `end()`.
  [[nodiscard]] iterator find(const auto& key) { return {this, entry_for(key)}; }
  [[nodiscard]] const_iterator find(const auto& key) const { return {this, entry_for(key)}; }
  /// Whether there is an entry for `key`.
  [[nodiscard]] bool contains(const auto& key) const { return entry_for(key) != none; }
  /// The value for `key`. Throws `std::out_of_range`.
  [[nodiscard]] Mapped& at(const auto& key) { return values_[checked(entry_for(key))]; }
  [[nodiscard]] const Mapped& at(const auto& key) const { return values_[checked(entry_for(key))]; }
  /// The value for `key`, which is added as null or zero if it is missing.
  Mapped& operator[](Loaded<Key> key) { return insert(key, {}).first->second; }

  /// Adds an entry unless there is one for `key`. Returns the entry, and whether it is new.
  std::pair<iterator, bool> insert(Loaded<Key> key, Loaded<Mapped> value) {
    const std::size_t hash = hash_(key);
    if (const std::size_t found = entry_for(key, hash); found != none) {
      return {{this, found}, false};
    }
    const std::size_t entry = index_.add(hash, keys_, values_);
    keys_[entry] = key;
    values_[entry] = value;
    return {{this, entry}, true};
  }
  /// The same, but an existing entry takes the new value.
  std::pair<iterator, bool> insert_or_assign(Loaded<Key> key, Loaded<Mapped> value) {
    const auto result = insert(key, value);
    if (!result.second) result.first->second = value;
    return result;
  }

  /// Drops an entry, and returns the next.
  iterator erase(iterator entry) noexcept {
    index_.erase(entry.position(), keys_, values_);
    return ++entry;
  }
  /// Drops the entry for `key`, and returns how many there were: 0 or 1.
  std::size_t erase(const auto& key) {
    const std::size_t entry = entry_for(key);
    if (entry == none) return 0;
    index_.erase(entry, keys_, values_);
    return 1;
  }
  /// Drops every entry, and gives up the room.
  void clear() noexcept { index_.clear(keys_, values_); }
  /// Makes room for `count` entries.
  void reserve(std::size_t count) { index_.reserve(count, keys_, values_); }

 private:
  static constexpr std::size_t none = detail::HashIndex::none;

  [[nodiscard]] std::size_t entry_for(const auto& key) const { return entry_for(key, hash_(key)); }
  [[nodiscard]] std::size_t entry_for(const auto& key, std::size_t hash) const {
    return index_.find(hash, [&](std::size_t entry) {
      const Loaded<Key> held = keys_[entry];
      return equal_(held, key);
    });
  }

  static std::size_t checked(std::size_t entry) {
    if (entry == none) throw std::out_of_range{"tenure::HashMap::at: there is no such key"};
    return entry;
  }
};

template <class Key, class Mapped, class Hash, class Equal>
template <class Map>
class HashMap<Key, Mapped, Hash, Equal>::Iterator {
 public:
  using value_type =
      std::pair<const Key&, std::conditional_t<std::is_const_v<Map>, const Mapped&, Mapped&>>;
  using reference = value_type;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::forward_iterator_tag;
  struct pointer {
    value_type entry;
    const value_type* operator->() const noexcept { return &entry; }
  };

  Iterator() = default;
  Iterator(Map* map, std::size_t entry) noexcept : map_{map}, entry_{entry} {}
  operator Iterator<const HashMap>() const noexcept requires(!std::is_const_v<Map>) {
    return {map_, entry_};
  }

  reference operator*() const noexcept { return {map_->keys_[entry_], map_->values_[entry_]}; }
  pointer operator->() const noexcept { return {**this}; }
  Iterator& operator++() noexcept {
    entry_ = map_->index_.next(entry_ + 1);
    return *this;
  }
  Iterator operator++(int) noexcept { return std::exchange(*this, ++Iterator{*this}); }
  bool operator==(const Iterator&) const = default;

  /// A number that grows along the table, for `HashMap::from()`.
  [[nodiscard]] std::size_t position() const noexcept { return entry_; }

 private:
  Map* map_ = nullptr;
  std::size_t entry_ = none;
};

}  // namespace tenure
