#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <utility>

#include "heap/page_heap.hpp"
#include "runtime/delay.hpp"
#include "runtime/mutator.hpp"
#include "runtime/service.hpp"

namespace tenure::gc {

/// Touches new memory shortly before a growing heap uses it. First-touch faults can be a quarter of
/// a short run, and a pause would wait for a running thread's, which can take milliseconds.
class Prefaulter {
 public:
  /// Without a thread, those that allocate do the work. `capacity` gives the most that the heap may
  /// have committed.
  Prefaulter(PageHeap& heap, DelayLog delays, bool has_thread,
             std::function<std::size_t()> capacity)
      : heap_{heap},
        delays_{delays},
        has_thread_{has_thread},
        pace_{has_thread ? thread_pace : mutator_pace},
        capacity_{std::move(capacity)},
        thread_{"tenure-prefault", [this] {
                  // A pause needs every CPU. The next growth wakes this thread again.
                  while (!delays_.world.stop_is_requested() && touch_next()) continue;
                }} {}

  /// A thread has just taken memory that was never used.
  void note_growth(std::size_t bytes, Node node) {
    const std::size_t before = grown_bytes_.fetch_add(bytes, std::memory_order_relaxed);
    if (before < pace_.lead || before / pace_.step == (before + bytes) / pace_.step) return;
    node_.store(node, std::memory_order_relaxed);
    if (has_thread_) {
      thread_.wake();
    } else {
      wants_help_.store(true, std::memory_order_relaxed);
    }
  }

  /// Touches a huge page if one is due. A pause may happen meanwhile.
  void help() {
    if (wants_help_.load(std::memory_order_relaxed) && wants_help_.exchange(false)) {
      blocking([&] {
        const Delay delay{delays_, DelayCause::new_memory};
        touch_next();
      });
    }
  }

  [[nodiscard]] Service& thread() { return thread_; }

 private:
  struct Pace {
    std::size_t lead;  // How far to get ahead. A heap that has grown by less is left alone.
    std::size_t step;  // The growth between two turns.
  };
  static constexpr Pace thread_pace{32 * MiB, 4 * MiB};
  // A turn touches one huge page, so this gains on the heap and delays no thread for long.
  static constexpr Pace mutator_pace{8 * MiB, huge_page_bytes / 2};

  bool touch_next() {
    const std::size_t limit =
        std::min(heap_.used_bytes() + pace_.lead, saturating_subtract(capacity_(), pace_.step));
    return heap_.commit_spare(node_.load(std::memory_order_relaxed), limit);
  }

  PageHeap& heap_;
  DelayLog delays_;
  bool has_thread_;
  Pace pace_;
  std::function<std::size_t()> capacity_;
  std::atomic<std::size_t> grown_bytes_{0};
  std::atomic<Node> node_{0};
  std::atomic<bool> wants_help_{false};
  Service thread_;
};

}  // namespace tenure::gc
