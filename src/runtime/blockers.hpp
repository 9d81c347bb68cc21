#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include <tenure/c/objects.h>

#include "base/units.hpp"

namespace tenure::gc {

/// The finalizers that have been seen to wait for the program, and how long one call of each may
/// take before it is thought to be doing so again.
///
/// Nothing tells a spin lock from a slow computation but that it never ends. So patience is long at
/// first, shrinks quickly each time that it runs out, and comes back slowly. Any thread may call
/// this. A race can lose an update, which costs only time.
class Blockers {
 public:
  static constexpr Duration most_patience = std::chrono::seconds{2};
  static constexpr Duration least_patience = std::chrono::milliseconds{1};

  [[nodiscard]] bool contains(tenure_finalizer finalizer) const {
    return index_of(finalizer) != capacity;
  }
  [[nodiscard]] Duration patience_with(tenure_finalizer finalizer) const {
    const std::size_t index = index_of(finalizer);
    return index == capacity ? most_patience : entries_[index].patience.load();
  }

  void add(tenure_finalizer finalizer, bool has_outlasted_patience) {
    const Duration patience = patience_with(finalizer) / (has_outlasted_patience ? 8 : 1);
    const std::size_t index = index_of(finalizer);
    Entry& entry = entries_[index != capacity ? index : added_.fetch_add(1) % capacity];
    entry.patience.store(std::max(patience, least_patience));
    entry.finalizer.store(finalizer);
  }

  /// A wait has ended with none of them blocked.
  void forgive() {
    for (Entry& entry : std::span{entries_}.first(size())) {
      entry.patience.store(std::min(2 * entry.patience.load(), most_patience));
    }
  }

 private:
  static constexpr std::size_t capacity = 32;

  struct Entry {
    std::atomic<tenure_finalizer> finalizer{nullptr};
    std::atomic<Duration> patience{most_patience};
  };

  [[nodiscard]] std::size_t size() const { return std::min(added_.load(), capacity); }
  [[nodiscard]] std::size_t index_of(tenure_finalizer finalizer) const {
    for (std::size_t index = 0; index < size(); ++index) {
      if (entries_[index].finalizer.load() == finalizer) return index;
    }
    return capacity;
  }

  std::array<Entry, capacity> entries_;
  std::atomic<std::size_t> added_{0};
};

}  // namespace tenure::gc
