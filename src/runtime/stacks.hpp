#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "base/function_ref.hpp"
#include "runtime/mutator.hpp"
#include "runtime/workers.hpp"

namespace tenure::gc {

/// The stacks of a heap's threads and fibers in one pause, which workers share in groups.
class Stacks {
 public:
  /// Waking a worker takes about as long as reading this many.
  static constexpr std::size_t group_size = 64;

  Stacks(std::span<Mutator* const> mutators, std::span<const CallStack* const> fibers,
         Workers& workers, unsigned most_workers)
      : mutators_{mutators}, fibers_{fibers}, workers_{workers}, most_workers_{most_workers} {}

  [[nodiscard]] std::size_t size() const { return mutators_.size() + fibers_.size(); }

  /// Threads come and go more often than fibers, so they are last.
  void scan(std::size_t index, RangeVisitor visit) const {
    if (index < fibers_.size()) return fibers_[index]->scan(visit);
    mutators_[index - fibers_.size()]->scan_stack(visit);
  }

  /// Calls `job` with each index. Those of one group come in order, on one thread.
  void for_each(FunctionRef<void(std::size_t)> job) const {
    workers_.for_each_index(most_workers_, divide_up(size(), group_size), [&](std::size_t group) {
      const std::size_t first = group * group_size;
      const std::size_t end = std::min(first + group_size, size());
      // Each lies on a page of its own, so the misses of one overlap only with those of others.
      for (std::size_t index = first; index < std::min(end, fibers_.size()); ++index) {
        __builtin_prefetch(fibers_[index]);
      }
      for (std::size_t index = first; index < end; ++index) scan(index, fetch_start);
      for (std::size_t index = first; index < end; ++index) job(index);
    });
  }

 private:
  static constexpr auto fetch_start = [](Range words) {
    for (Range start = words.take_front(512); !start.empty();) {
      __builtin_prefetch(pointer_at(start.take_front(64).begin));
      asm volatile("");  // GCC drops a function that only prefetches.
    }
  };

  std::span<Mutator* const> mutators_;
  std::span<const CallStack* const> fibers_;
  Workers& workers_;
  unsigned most_workers_;
};

}  // namespace tenure::gc
