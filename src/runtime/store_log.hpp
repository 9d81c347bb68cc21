#pragma once

#include <array>
#include <span>
#include <utility>

#include "heap/slot.hpp"

namespace tenure::gc {

/// The stores over armed slots that a thread has made, and not yet handed over.
class StoreLog {
 public:
  StoreLog() = default;
  StoreLog(const StoreLog&) = delete;
  StoreLog& operator=(const StoreLog&) = delete;
  ~StoreLog() = default;

  [[nodiscard]] Overwrite* top() { return top_; }
  [[nodiscard]] Overwrite* end() { return entries_.end(); }
  void set_top(Overwrite* top) { top_ = top; }

  [[nodiscard]] bool is_full() const { return top_ == entries_.end(); }
  void push(Overwrite entry) { *top_++ = entry; }

  /// Empties the log. The entries are the caller's until the next push.
  [[nodiscard]] std::span<Overwrite> take() {
    return {entries_.begin(), std::exchange(top_, entries_.begin())};
  }

 private:
  std::array<Overwrite, 256> entries_;
  Overwrite* top_ = entries_.begin();
};

}  // namespace tenure::gc
