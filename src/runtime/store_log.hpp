#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include <tenure/detail/fast_paths.h>

namespace tenure::gc {

/// The stores over armed slots that a thread has made, and not yet handed over.
class StoreLog {
 public:
  using Entry = tenure_detail_overwrite;
  static constexpr std::size_t capacity = 256;

  StoreLog() = default;
  StoreLog(const StoreLog&) = delete;
  StoreLog& operator=(const StoreLog&) = delete;
  ~StoreLog() = default;

  [[nodiscard]] Entry* top() { return top_; }
  [[nodiscard]] Entry* end() { return entries_.end(); }
  void set_top(Entry* top) { top_ = top; }

  [[nodiscard]] bool is_full() const { return top_ == entries_.end(); }
  void push(Entry entry) { *top_++ = entry; }

  /// Empties the log. The entries stay readable until the next push.
  [[nodiscard]] std::span<const Entry> take() {
    return {entries_.begin(), std::exchange(top_, entries_.begin())};
  }

 private:
  std::array<Entry, capacity> entries_;
  Entry* top_ = entries_.begin();
};

}  // namespace tenure::gc
