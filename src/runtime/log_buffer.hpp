#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

namespace tenure::gc {

/// What a thread has logged and not yet handed over.
template <class Entry>
class LogBuffer {
 public:
  [[nodiscard]] bool is_full() const { return count_ == entries_.size(); }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  void push(Entry entry) { entries_[count_++] = entry; }

  /// Empties the log. The entries stay readable until the next push.
  [[nodiscard]] std::span<const Entry> take() {
    return {entries_.data(), std::exchange(count_, 0)};
  }

 private:
  std::size_t count_ = 0;
  std::array<Entry, 256> entries_;
};

}  // namespace tenure::gc
