#pragma once

#include <atomic>
#include <mutex>

namespace tenure::gc {

/// Closed from the pause that ends a concurrent marking until the dead weak references have been
/// emptied. Meanwhile a reader must look at the mark itself.
///
/// Invariant stays-empty: finalizable objects are marked again only after the gate opens, and a
/// reader that found it closed holds the lock. So none sees such a mark together with a full slot.
class WeakGate {
 public:
  /// Only in a pause.
  void close() { is_closed_.store(true, std::memory_order_relaxed); }
  void open() {
    const std::scoped_lock lock{mutex_};
    is_closed_.store(false, std::memory_order_release);
  }

  /// Returns `read(is_closed)`.
  template <class Read>
  auto pass(Read read) {
    if (!is_closed_.load(std::memory_order_acquire)) return read(false);
    const std::scoped_lock lock{mutex_};
    return read(is_closed_.load(std::memory_order_relaxed));
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> is_closed_{false};
};

}  // namespace tenure::gc
