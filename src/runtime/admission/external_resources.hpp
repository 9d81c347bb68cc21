#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include <tenure/c/objects.h>

#include "config/plan.hpp"
#include "heap/page_heap.hpp"
#include "platform/holdings.hpp"
#include "runtime/admission/owner_kinds.hpp"
#include "runtime/admission/pressure.hpp"

namespace tenure::gc {

/// Watches what objects may own outside the heap: the bytes that the program reports, and the
/// memory and descriptors of the whole process. Those are sampled only once there is an *owner*,
/// which is an object with a finalizer.
class ExternalResources {
 public:
  ExternalResources(const Plan& plan, const PageHeap& heap);

  // Any thread may call these, and they never wait.

  /// Returns the collection that the caller must now run, if any.
  [[nodiscard]] std::optional<Rung> report(std::ptrdiff_t change);
  [[nodiscard]] std::size_t reported_bytes() const;

  void note_owner(tenure_finalizer finalizer);
  /// Has the next owner count the descriptors, and those after it ever more rarely.
  void count_anew();
  [[nodiscard]] bool has_owners() const { return has_owners_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool wants_sample() const {
    return owners_until_count_.load(std::memory_order_relaxed) <= 0 ||
           coarse_time() >= next_memory_sample_.load(std::memory_order_relaxed);
  }

  // The callers of these take turns, and are not running mutators.

  /// Returns the collection that the caller must now run, if any.
  [[nodiscard]] std::optional<Rung> sample();
  /// That collection has ended, and so has any wait for its finalizers.
  void note_outcome(bool have_all_run);

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  /// Resident memory does not fall when malloc keeps what is freed, and does not rise with a
  /// mapping that is little used or is a file's. Hence the three measures of it.
  enum Measure : std::size_t { reported, resident, mapped, malloced, descriptors, measure_count };

  void sample_memory();
  void sample_malloc();
  void count_descriptors();
  DescriptorsHeld sample_descriptors();
  void note(Measure measure, const Pressure::Sample& sample);
  [[nodiscard]] Pressure::Sample in_bytes(std::size_t amount) const;
  [[nodiscard]] std::optional<Rung> decide();

  const PageHeap& heap_;
  const std::size_t memory_limit_;

  OwnerKinds kinds_;
  std::atomic<bool> has_owners_{false};
  std::atomic<OwnerKinds::Kind*> unmeasured_{nullptr};  // That of the latest owner, if it is so.
  std::atomic<std::ptrdiff_t> owners_until_count_{0};
  std::atomic<bool> starts_over_{false};  // The next count is to follow the very next owner.
  std::atomic<Duration> next_memory_sample_{};
  std::atomic<bool> asks_malloc_{false};  // Not until memory has grown enough to be worth the cost.

  // The sampling thread's own.
  std::size_t owners_between_counts_ = 0;
  std::size_t open_at_last_count_ = 0;
  std::size_t least_mapped_bytes_ = SIZE_MAX;
  Duration next_malloc_sample_{};

  mutable std::mutex mutex_;  // Guards what follows.
  std::size_t reported_bytes_ = 0;
  std::array<Pressure, measure_count> pressures_;
};

}  // namespace tenure::gc
