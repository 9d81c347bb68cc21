#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <utility>

#include "heap/page_heap.hpp"
#include "runtime/service.hpp"

namespace tenure::gc {

/// Touches new memory on another CPU shortly before a growing heap uses it. First-touch faults can
/// be a quarter of a short run.
class Prefaulter {
 public:
  /// `capacity` gives the most that the heap may have committed.
  Prefaulter(PageHeap& heap, bool is_enabled, std::function<std::size_t()> capacity)
      : heap_{heap},
        is_enabled_{is_enabled},
        capacity_{std::move(capacity)},
        thread_{"tenure-prefault", [this] { run_ahead(); }} {}

  /// A thread has just taken memory that was never used.
  void note_growth(std::size_t bytes, Node node) {
    if (!is_enabled_) return;
    const std::size_t before = grown_bytes_.fetch_add(bytes, std::memory_order_relaxed);
    if (before < lead_bytes || before / wake_bytes == (before + bytes) / wake_bytes) return;
    node_.store(node, std::memory_order_relaxed);
    thread_.wake();
  }

  [[nodiscard]] Service& thread() { return thread_; }

 private:
  static constexpr std::size_t lead_bytes = 32 * MiB;
  static constexpr std::size_t wake_bytes = 4 * MiB;

  void run_ahead() {
    const auto limit = [&] {
      return std::min(heap_.used_bytes() + lead_bytes,
                      saturating_subtract(capacity_(), wake_bytes));
    };
    while (heap_.commit_spare(node_.load(std::memory_order_relaxed), limit())) continue;
  }

  PageHeap& heap_;
  bool is_enabled_;
  std::function<std::size_t()> capacity_;
  std::atomic<std::size_t> grown_bytes_{0};
  std::atomic<Node> node_{0};
  Service thread_;
};

}  // namespace tenure::gc
