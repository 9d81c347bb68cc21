#pragma once

#include <atomic>
#include <cstddef>

#include "base/estimate.hpp"
#include "collectors/policy/sizing.hpp"
#include "config/ceiling.hpp"
#include "runtime/runtime.hpp"
#include "runtime/turn.hpp"

namespace tenure::gc {

/// Keeps the heap's capacity, between its minimum and a ceiling that may move, and says how much
/// threads may allocate.
class Sizer {
 public:
  explicit Sizer(Runtime& runtime);

  [[nodiscard]] std::size_t capacity() const { return capacity_.load(std::memory_order_relaxed); }
  /// What threads could still allocate within the capacity.
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] OldTrigger::Sample old_sample() const;
  /// The oldest age that a heap of this size can afford to keep young.
  [[nodiscard]] Age oldest_age(unsigned workers) const;
  /// Whether the program has been so quiet that its next collection should trim the heap.
  [[nodiscard]] bool has_been_idle() const;
  /// After the most thorough collection: whether going on would only mean collecting again.
  [[nodiscard]] bool is_exhausted(const Request& request, std::size_t used_bytes) const;

  /// At the end of a collection.
  void resize(Duration cost);
  void fit(Effort effort);
  /// Looks at the limit, and gives back the memory that the heap has no use for. Not in a pause.
  void release_memory();

  /// Lets threads allocate `bytes` more. Under a container's limit they get it in steps.
  void grant(std::size_t bytes);
  /// Takes the next step, and says whether threads have any allowance.
  [[nodiscard]] bool extend_grant();
  void follow_ceiling();

  void forget_threads() { turn_.forget_others(false); }

 private:
  void set_capacity(std::size_t bytes);
  void read_ceiling();
  void allow_next_step();

  Runtime& runtime_;
  PageHeap& heap_;
  std::atomic<std::size_t> capacity_{0};

  // Collections take turns, which guards these.
  Instant last_resized_ = Clock::now();
  Estimate collecting_seconds_;
  Estimate elapsed_seconds_;
  bool is_trimming_ = false;

  Turn turn_;  // Guards what follows, and changes of capacity.
  Ceiling ceiling_;
  std::size_t granted_up_to_ = 0;
};

}  // namespace tenure::gc
