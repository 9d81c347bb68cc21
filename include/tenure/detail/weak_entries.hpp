// The entries of both weak tables. Not for direct use.
#pragma once

#include <cstddef>
#include <iterator>
#include <utility>

#include <tenure/cpp/lifetime.hpp>
#include <tenure/cpp/vector.hpp>
#include <tenure/detail/hash_index.hpp>

namespace tenure::detail {

// Ephemerons, found by hash. The collector empties them, and a later addition drops the empty ones.
template <class Key>
class WeakEntries {
  using Entry = Ephemeron<Key>;

  HashIndex index_;
  Vector<Ref<Entry>> entries_;
  // Nothing else holds its key, so it is emptied by the first collection that can empty an entry.
  Ref<Ephemeron<Array<char>>> canary_;

 public:
  static constexpr auto references =
      fields(&WeakEntries::index_, &WeakEntries::entries_, &WeakEntries::canary_);
  static constexpr std::size_t none = HashIndex::none;

  // Stops only at entries whose keys are alive, and holds the key so that it stays so. `read` turns
  // a key and its entry into what the iterator yields.
  template <auto read>
  class Iterator {
   public:
    using value_type = decltype(read(nullptr, nullptr));
    using reference = value_type;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::input_iterator_tag;

    Iterator() = default;
    Iterator(const WeakEntries& table, std::size_t position) noexcept : table_{&table} {
      seek(position);
    }

    reference operator*() const noexcept { return read(key_, table_->entries_[position_]); }
    Iterator& operator++() noexcept {
      seek(position_ + 1);
      return *this;
    }
    Iterator operator++(int) noexcept { return std::exchange(*this, ++Iterator{*this}); }
    bool operator==(const Iterator& other) const noexcept { return position_ == other.position_; }

    [[nodiscard]] std::size_t position() const noexcept { return position_; }

   private:
    void seek(std::size_t from) noexcept {
      for (; (position_ = table_->index_.next(from)) != none; from = position_ + 1) {
        key_ = table_->entries_[position_]->key();
        if (key_ != nullptr) return;
      }
    }

    const WeakEntries* table_ = nullptr;
    std::size_t position_ = none;
    Key* key_ = nullptr;
  };

  struct Found {
    Key* key = nullptr;  // Null if there is no such entry.
    Entry* entry = nullptr;
    std::size_t position = none;
  };

  template <class Matches>
  [[nodiscard]] Found find(std::size_t hash, Matches matches) const {
    Key* key = nullptr;
    const std::size_t position = index_.find(hash, [&](std::size_t candidate) {
      key = entries_[candidate]->key();
      return key != nullptr && matches(key);
    });
    return position == none ? Found{} : Found{key, entries_[position], position};
  }

  [[nodiscard]] std::size_t count() const noexcept {
    std::size_t alive = 0;
    for (const Entry* entry : entries_) alive += entry != nullptr && !entry->empty();
    return alive;
  }

  void add(std::size_t hash, Key* key, Value value) {
    try {
      if (!canary_ || canary_->empty() || index_.is_full()) tidy();
      append(hash, key, value);
    } catch (const OutOfMemory&) {
      // The collection that found no room may have emptied entries, which take room themselves.
      tidy();
      append(hash, key, value);
    }
  }

  void erase(std::size_t position) noexcept { index_.erase(position, entries_); }
  void clear() noexcept { index_.clear(entries_); }

 private:
  void append(std::size_t hash, Key* key, Value value) {
    Entry* const entry = make_ephemeron(key, value);
    const std::size_t position = index_.add(hash, entries_);
    entries_[position] = entry;
  }

  [[gnu::noinline]] void tidy() {
    for (std::size_t at = index_.next(0); at != none; at = index_.next(at + 1)) {
      if (entries_[at]->empty()) erase(at);
    }
    canary_ = make_ephemeron(make_array<char>(0), nullptr);
    if (index_.is_sparse()) index_.rebuild(2 * index_.size(), entries_);
  }
};

}  // namespace tenure::detail
