// The hashing behind every table. Not for direct use.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <tenure/cpp/vector.hpp>

namespace tenure::detail {

// Numbers a table's entries in the order of their insertion, and finds them by hash. The table
// keeps its keys and values in Vectors with one element per entry, its columns, and passes those to
// the calls that change them. Hashes are kept, so growth calls no user code.
class HashIndex {
  Ref<Array<std::uint32_t>> buckets_;  // An entry's number plus one, or 0. At most half are used.
  Vector<std::uint32_t> hashes_;       // By entry. An erased one keeps its number until a rebuild.
  std::size_t size_ = 0;

 public:
  static constexpr auto references = fields(&HashIndex::buckets_, &HashIndex::hashes_);
  static constexpr std::size_t none = SIZE_MAX;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  // The first entry from `entry` on that is not erased, or `none`.
  [[nodiscard]] std::size_t next(std::size_t entry) const noexcept {
    while (entry < hashes_.size() && hashes_[entry] == erased) ++entry;
    return entry < hashes_.size() ? entry : none;
  }

  // The entry with this hash that `matches`, or `none`.
  template <class Matches>
  [[nodiscard]] std::size_t find(std::size_t hash, Matches matches) const {
    if (size_ == 0) return none;
    const std::uint32_t mixed = mix(hash);
    const std::uint32_t bucket = probe(*buckets_, mixed, [&](std::size_t entry) {
      return hashes_[entry] == mixed && matches(entry);
    });
    return bucket == 0 ? none : bucket - 1;
  }

  [[nodiscard]] bool is_full() const noexcept {
    return !buckets_ || 2 * hashes_.size() >= buckets_->size();
  }
  [[nodiscard]] bool is_sparse() const noexcept {
    return buckets_ && buckets_->size() > 4 * buckets_for(size_);
  }

  // Adds an entry, with zero in each column, and returns its number. May renumber the others.
  template <class... Columns>
  std::size_t add(std::size_t hash, Columns&... columns) {
    if (is_full()) rebuild(size_ + size_ / 2 + 1, columns...);
    const std::size_t entry = hashes_.size();
    hashes_.push_back(mix(hash));
    (columns.push_back({}), ...);
    link(*buckets_, entry);
    ++size_;
    return entry;
  }

  template <class... Columns>
  void erase(std::size_t entry, Columns&... columns) noexcept {
    hashes_[entry] = erased;
    ((columns[entry] = Loaded<typename Columns::value_type>{}), ...);
    --size_;
  }

  template <class... Columns>
  void reserve(std::size_t count, Columns&... columns) {
    if (!buckets_ || buckets_for(count) > buckets_->size()) rebuild(count, columns...);
  }

  template <class... Columns>
  void clear(Columns&... columns) noexcept {
    buckets_ = nullptr;
    size_ = 0;
    release(hashes_);
    (release(columns), ...);
  }

  // Drops the erased entries, and leaves room for `count`. It alone allocates, and does so first,
  // so a failure changes nothing, and a destructor that runs meanwhile finds the table whole.
  template <class... Columns>
  [[gnu::noinline]] void rebuild(std::size_t count, Columns&... columns) {
    const std::size_t old_size = size_;
    Array<std::uint32_t>* const buckets = make_array<std::uint32_t>(buckets_for(count));
    if (!replace(buckets->size() / 2, old_size, hashes_, columns...)) {
      return rebuild(count + (size_ - old_size), columns...);
    }
    for (std::size_t entry = 0; entry < size_; ++entry) link(*buckets, entry);
    buckets_ = buckets;
  }

 private:
  static constexpr std::uint32_t erased = 0;
  static constexpr std::size_t max_entries = std::size_t{1} << 31;

  // Spreads even a weak hash, such as std::hash<int>, over the low bits. Never `erased`.
  static std::uint32_t mix(std::uint64_t hash) noexcept {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return std::max(static_cast<std::uint32_t>((hash ^ hash >> 32) * golden_ratio >> 32), 1U);
  }

  // Asking for too many entries asks for an impossible array, which fails as any allocation does.
  static std::size_t buckets_for(std::size_t count) noexcept {
    return count > max_entries ? SIZE_MAX : 2 * std::bit_ceil(std::max<std::size_t>(count, 4));
  }

  // The first bucket on the hash's path that is empty or whose entry is `wanted`. Steps that grow
  // by one reach every bucket of a power of two.
  template <class Wanted>
  static std::uint32_t& probe(Array<std::uint32_t>& buckets, std::uint32_t hash, Wanted wanted) {
    for (std::size_t at = hash, step = 1;; at += step++) {
      std::uint32_t& bucket = buckets[at & (buckets.size() - 1)];
      if (bucket == 0 || wanted(bucket - 1)) return bucket;
    }
  }

  void link(Array<std::uint32_t>& buckets, std::size_t entry) const noexcept {
    probe(buckets, hashes_[entry], [](std::size_t) { return false; }) =
        static_cast<std::uint32_t>(entry + 1);
  }

  // The first entry after `entry` that is erased, or else the number of entries.
  [[nodiscard]] std::size_t end_of_run(std::size_t entry) const noexcept {
    if (size_ == hashes_.size()) return size_;
    while (entry < hashes_.size() && hashes_[entry] != erased) ++entry;
    return entry;
  }

  // Allocates for every column on the way in, and copies them on the way out, so `hashes_` must
  // come first. Does nothing, and says so, if the table has outgrown `old_size` in between.
  template <class Column, class... Others>
  bool replace(std::size_t capacity, std::size_t old_size, Column& column, Others&... others) {
    Column copy;
    copy.reserve(capacity);
    if constexpr (sizeof...(others) > 0) {
      if (!replace(capacity, old_size, others...)) return false;
    } else if (size_ > old_size) {
      return false;
    }
    for (std::size_t first = next(0); first != none;) {
      const std::size_t end = end_of_run(first);
      copy.append({column.data() + first, end - first});
      first = next(end);
    }
    column.swap(copy);
    return true;
  }

  template <class Column>
  static void release(Column& column) noexcept {
    Column{}.swap(column);
  }
};

}  // namespace tenure::detail
