// The entries of both weak tables. Not for direct use.
#pragma once

#include <algorithm>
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
  tenure_detail_collections tidied_after_{};
  std::size_t added_since_tidying_ = 0;
  std::size_t added_before_tidying_ = 0;  // Since the time before.

 public:
  static constexpr auto references = fields(&WeakEntries::index_, &WeakEntries::entries_);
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
      const tenure_detail_collections now = tenure_detail_count_collections();
      if (now.old != tidied_after_.old || index_.is_full()) {
        tidy_all();
      } else if (now.all != tidied_after_.all) {
        tidy_recent();
      }
      tidied_after_ = now;
      append(hash, key, value);
    } catch (const OutOfMemory&) {
      // The collection that found no room may have emptied entries, which take room themselves.
      tidy_all();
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
    ++added_since_tidying_;
  }

  // A young collection empties only young entries, and those are the last to have been added. One
  // that dies young after two looks waits until the table is full, or for an old collection.
  [[gnu::noinline]] void tidy_recent() noexcept {
    const std::size_t recent = added_before_tidying_ + added_since_tidying_;
    added_before_tidying_ = std::exchange(added_since_tidying_, 0);
    erase_empty_from(entries_.size() - std::min(recent, entries_.size()));
  }

  [[gnu::noinline]] void tidy_all() {
    erase_empty_from(0);
    if (index_.is_sparse()) index_.rebuild(2 * index_.size(), entries_);
  }

  void erase_empty_from(std::size_t first) noexcept {
    for (std::size_t at = index_.next(first); at != none; at = index_.next(at + 1)) {
      if (entries_[at]->empty()) erase(at);
    }
  }
};

}  // namespace tenure::detail
