#pragma once

#include <atomic>
#include <cstddef>

#include "config/ceiling.hpp"
#include "config/plan.hpp"
#include "heap/spaces.hpp"
#include "platform/forgettable_mutex.hpp"
#include "runtime/admission/heap_budget.hpp"
#include "runtime/service.hpp"
#include "runtime/world.hpp"

namespace tenure::gc {

/// How much the program may allocate before a collector that paces itself looks again.
[[nodiscard]] constexpr std::size_t pacing_step(std::size_t capacity) {
  return std::clamp(capacity / 128, 64 * KiB, 8 * MiB);
}

/// Applies the budget to a heap, under a ceiling that may move: it says how much threads may
/// allocate, and gives back the memory beyond the capacity. Any thread may call it.
class Allowance {
 public:
  Allowance(const Plan& plan, PageHeap& heap, Spaces& spaces, const World& world);

  [[nodiscard]] std::size_t capacity() const { return capacity_.load(std::memory_order_relaxed); }
  /// As of the latest old collection.
  [[nodiscard]] LiveData live() const {
    return {live_bytes_.load(), live_bytes_with_slots_.load()};
  }
  /// What threads could still allocate within the capacity.
  [[nodiscard]] std::size_t room() const;

  // For collectors.

  [[nodiscard]] bool old_is_due();
  [[nodiscard]] bool full_is_cheaper();
  [[nodiscard]] bool wants_exact_measure();
  /// The pages that a pause may fill with copies.
  [[nodiscard]] std::size_t room_for_copies() const;
  /// The oldest age that a heap of this size can afford to keep young.
  [[nodiscard]] Age oldest_age(unsigned workers) const;

  void after_young(const HeapBudget::YoungOutcome& outcome);
  void after_old(const HeapBudget::OldOutcome& outcome);
  /// As HeapBudget::lend() does.
  [[nodiscard]] bool borrow();
  /// Lets threads fill a new nursery of at most `most_bytes`.
  void grant_nursery(HeapBudget::CopyForecast copies, std::size_t most_bytes = SIZE_MAX);
  /// At the end of a collection, but not in a pause. Much is left to a thread, if there may be one.
  void release_memory();

  // For a program that sizes its heap itself.

  /// Raises the minimum to `bytes` above the present capacity, unless that is past the ceiling.
  [[nodiscard]] bool expand(std::size_t bytes);
  /// Keeps the ceiling at or below `bytes`, in place of any earlier such limit.
  void limit_to(std::size_t bytes);

  // For admission.

  enum class Step { none, unspent, taken };
  /// Threads get what is granted in steps, so that the ceiling and a pacer are looked at between.
  [[nodiscard]] Step take_step();
  /// Any allowance admits a large object, which may be far more than a step.
  void before_large_object();
  /// Sends every thread that needs memory to admission, until the next step.
  void withhold();
  [[nodiscard]] bool has_any_left() const { return left() != 0; }
  /// Whether young collections would now come too often to be of use.
  [[nodiscard]] bool is_cramped() const;
  /// Whether the last old collection left so little that going on would only mean collecting.
  [[nodiscard]] bool is_exhausted(const Request& request) const;
  /// Whether there is memory that an idle program could give back.
  [[nodiscard]] bool could_shrink() const;
  /// Shrinks the capacity to what the last old collection alone would justify.
  void forget_peak();
  /// Gives back what release_memory() would, and returns when it has gone.
  void release_all_memory();

  /// While one lives, release_all_memory() gives back all the memory that is free.
  class Trimming {
   public:
    explicit Trimming(Allowance& allowance) : count_{allowance.trimmings_} { ++count_; }
    Trimming(const Trimming&) = delete;
    Trimming& operator=(const Trimming&) = delete;
    ~Trimming() { --count_; }

   private:
    std::atomic<unsigned>& count_;
  };

  void stop_threads() { releaser_.stop(); }
  /// In the child of a fork.
  void forget_threads();

 private:
  [[nodiscard]] HeapBudget::Moment now() const;
  [[nodiscard]] std::size_t left() const;
  [[nodiscard]] std::size_t worth_keeping() const;
  void follow_budget();
  void follow_ceiling();
  void set_ceiling();
  void allow_next_step();

  const Plan& plan_;
  PageHeap& heap_;
  Spaces& spaces_;
  const World& world_;
  const bool is_paced_;  // There is no nursery to fill: memory is granted as cycles free it.
  const Instant created_ = Clock::now();
  std::atomic<unsigned> trimmings_{0};

  // Invariant no-malloc-in-pause: reading the limits calls malloc, so it has a lock that no pause
  // takes. That is taken before `mutex_`.
  ForgettableMutex ceiling_mutex_;
  Ceiling ceiling_;

  ForgettableMutex mutex_;  // Guards what follows. The atomics are also read without it.
  HeapBudget budget_;
  std::size_t hosts_ceiling_ = plan_.max_heap_bytes;
  std::size_t programs_ceiling_ = SIZE_MAX;
  std::atomic<std::size_t> capacity_{0};
  std::atomic<std::size_t> kept_bytes_{0};
  std::atomic<std::size_t> live_bytes_{0};
  std::atomic<std::size_t> live_bytes_with_slots_{0};
  std::atomic<std::size_t> granted_up_to_{0};

  Service releaser_{"tenure-uncommit", [this] { heap_.uncommit_down_to(worth_keeping()); }};
};

}  // namespace tenure::gc
