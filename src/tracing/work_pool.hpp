#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "base/function_ref.hpp"
#include "base/striped.hpp"
#include "platform/threads.hpp"
#include "platform/virtual_memory.hpp"
#include "runtime/workers.hpp"
#include "tracing/task.hpp"

namespace tenure::gc {

/// The tasks that no worker has in hand: a shelf of packets for each, from which the others steal.
/// The program's threads have shelves too, for what their logs lead to.
///
/// Invariant counted-work: `pending_` counts the shelved packets and the workers that hold tasks. A
/// worker shelves before it lets go, so zero means that the trace is complete.
class WorkPool {
 public:
  static constexpr std::size_t packet_tasks = 254;

  /// Reserves addresses for the worst case. Throws std::bad_alloc.
  WorkPool(std::size_t most_tasks, unsigned workers);

  /// What one of the program's threads gives as its `worker`.
  [[nodiscard]] unsigned shelf_of_this_thread() const {
    return static_cast<unsigned>(shelves_.size()) - 1 - own_stripe();
  }

  /// Any thread may call this at any time.
  void shelve(std::span<const Task> tasks, unsigned worker);
  /// Waits for a packet, and returns its size; or 0 when all is done or a stop is under way.
  [[nodiscard]] std::size_t take(std::span<Task, packet_tasks> tasks, unsigned worker);
  /// Once for each packet taken, when the worker holds no more tasks.
  void let_go();

  /// A worker may give this to shelve() for tasks that are to wait until take_up_again().
  [[nodiscard]] unsigned shelf_aside() const { return static_cast<unsigned>(shelves_.size()); }
  // While no thread uses the pool.
  void set_all_aside();
  void take_up_again();
  [[nodiscard]] bool has_any_aside() const { return aside_.top != nullptr; }

  [[nodiscard]] bool has_work() const { return pending_.load() != 0; }
  [[nodiscard]] bool is_starving() const {
    return hungry_.load(std::memory_order_relaxed) != 0 &&
           shelved_.load(std::memory_order_relaxed) == 0;
  }

  void stop();
  [[nodiscard]] bool is_stopping() const { return is_stopping_.load(std::memory_order_relaxed); }
  /// Once the workers have left.
  void resume() { is_stopping_.store(false); }

  /// Gives back the memory of a finished trace that needed an unusual amount.
  void shrink();

 private:
  struct Packet {
    Packet* next;
    std::size_t count;
    std::array<Task, packet_tasks> tasks;
  };
  struct alignas(64) Shelf {
    std::mutex mutex;
    Packet* top = nullptr;  // Also read without the lock.
    Packet* spare = nullptr;
  };

  [[nodiscard]] std::size_t take_from(Shelf& shelf, std::span<Task, packet_tasks> tasks);
  [[nodiscard]] Packet& new_packet();
  void recycle(Packet& packet);

  static std::size_t move_packets(Shelf& from, Shelf& to);

  std::vector<Shelf> shelves_;
  Shelf aside_;  // Its packets are not counted.
  std::mutex arena_mutex_;
  GrowingMapping arena_;
  std::size_t used_bytes_ = 0;  // Of the arena.
  Packet* recycled_ = nullptr;

  alignas(64) std::atomic<std::size_t> pending_{0};
  std::atomic<std::size_t> shelved_{0};
  std::atomic<unsigned> hungry_{0};
  std::atomic<bool> is_stopping_{false};
  Signal changed_;
};

/// One thread's stack of tasks. What it still holds goes to the pool when it is destroyed.
class WorkQueue {
 public:
  explicit WorkQueue(WorkPool& pool, unsigned worker = 0) : pool_{pool}, worker_{worker} {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue() { shelve_all(); }

  [[gnu::always_inline]] void push(Task task) {
    if (top_ == tasks_.end()) [[unlikely]]
      shelve_oldest(WorkPool::packet_tasks);
    *top_++ = task;
  }
  /// Has a task go before all others.
  [[gnu::always_inline]] void push_next(Task task) {
    if (entered_ - left_ == ring_.size()) [[unlikely]]
      return push(task);
    ring_[--left_ % ring_.size()] = task;
  }
  void push_slots(Range slots) {
    while (!slots.empty()) push(Task::visit(slots.take_front(Task::max_run_bytes)));
  }
  /// Has the slots of an object's trailing array visited.
  [[gnu::always_inline]] void push_elements(Object object, const Type& type) {
    if (type.elements_are_slots) push_slots(object.elements(type));
    if (type.has_mixed_elements()) [[unlikely]]
      push_parts(object, type);
  }
  void shelve_all();

  /// Works until the pool is empty or stopping. `tracer` has `prefetch(Task)` and `process(Task)`.
  /// Both must always be inlined: GCC takes a function that only prefetches for one with no effect.
  template <class Tracer>
  void drain(Tracer& tracer, StopRequest should_stop) {
    shelve_all();
    const std::span<Task, WorkPool::packet_tasks> landing{tasks_.data(), WorkPool::packet_tasks};
    while (const std::size_t count = pool_.take(landing, worker_)) {
      top_ += count;
      work_off(tracer, should_stop);
      shelve_all();
      pool_.let_go();
    }
  }

 private:
  static constexpr std::size_t lookahead = 16;
  static constexpr int tasks_between_looks = 128;

  template <class Tracer>
  [[gnu::always_inline]] void work_off(Tracer& tracer, StopRequest should_stop) {
    for (;;) {
      while (entered_ - left_ < lookahead && top_ != tasks_.begin()) {
        tracer.prefetch(ring_[entered_++ % ring_.size()] = *--top_);
      }
      if (entered_ == left_) return;
      const Task task = ring_[left_++ % ring_.size()];
      tracer.process(task);
      until_look_ -= task.is_heavy() ? tasks_between_looks / 4 : 1;
      if (until_look_ < 0 && !look_around(should_stop)) [[unlikely]]
        return;
    }
  }

  [[nodiscard]] bool look_around(StopRequest should_stop);
  void push_parts(Object array, const Type& type);
  void shelve_oldest(std::size_t count);
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(top_ - tasks_.data()); }

  WorkPool& pool_;
  unsigned worker_;
  int until_look_ = tasks_between_looks;
  std::array<Task, 2 * WorkPool::packet_tasks> tasks_;
  Task* top_ = tasks_.data();

  // Tasks wait in a short ring, so that their memory has arrived by the time they are processed.
  std::array<Task, 2 * lookahead> ring_;
  std::size_t entered_ = 0;
  std::size_t left_ = 0;
};

}  // namespace tenure::gc
