#include "config/ceiling.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "config/table.hpp"
#include "platform/process_status.hpp"

namespace tenure {
namespace {

// The rest of a limit is for the program's code, and for what is allocated between two readings.
constexpr double usable_share_of_limit = 0.9;
// A small heap may take half of that rest, while the larger ones beside it make way.
constexpr double share_lent_to_small_heap = 0.05;
// Of the smaller of a heap and its neighbours. So a large heap leaves more free than a small one
// needs to go on growing, and heaps that compete tend to equal sizes.
constexpr double share_left_for_growth = 0.25;

constexpr std::size_t fixed_table_bytes = 4 * MiB;
constexpr double table_share_of_heap = 0.1;

}  // namespace

std::size_t fit_heap(std::size_t bytes) {
  return std::clamp(round_down(bytes, smallest_heap_bytes), smallest_heap_bytes,
                    largest_heap_bytes);
}

std::size_t heap_on_bare_machine(std::size_t machine_bytes) { return fit_heap(machine_bytes / 4); }

std::size_t heap_within_limit(std::size_t limit_bytes, std::size_t other_bytes) {
  const std::size_t room = saturating_subtract(scale(limit_bytes, usable_share_of_limit),
                                               other_bytes + fixed_table_bytes);
  return fit_heap(scale(room, 1 / (1 + table_share_of_heap)));
}

std::size_t heap_beside_neighbours(std::size_t limit_bytes, const MemoryUse& use,
                                   std::size_t small_bytes) {
  const std::size_t taken = use.other_bytes + use.neighbour_bytes;
  const std::size_t all_the_rest = heap_within_limit(limit_bytes, taken);
  const std::size_t for_growth =
      scale(std::min(all_the_rest, use.neighbour_bytes), share_left_for_growth);
  const std::size_t with_loan =
      heap_within_limit(limit_bytes + scale(limit_bytes, share_lent_to_small_heap), taken);
  return std::max(heap_within_limit(limit_bytes, taken + for_growth),
                  std::min(small_bytes, std::max(with_loan, fit_heap(use.heap_bytes))));
}

Ceiling::Ceiling(const Plan& plan)
    : plan_{plan}, peak_resident_bytes_{peak_resident_bytes()}, bytes_{plan.max_heap_bytes} {
  for (const MemoryBound& bound : plan.environment.memory_bounds) watched_.push_back({bound});
}

std::size_t Ceiling::current(std::size_t heap_committed_bytes, Instant now) noexcept {
  if (!plan_.follows_memory_limit || is_fresh(heap_committed_bytes, now)) return bytes_;
  try {
    const bool has_given_minimum = plan_.given.min_heap.has_value();
    bytes_ = std::clamp(measure(heap_committed_bytes),
                        has_given_minimum ? plan_.min_heap_bytes : smallest_heap_bytes,
                        plan_.reserve_heap_bytes);
    read_at_ = now;
  } catch (const std::bad_alloc&) {
    // With no memory to read the files into, the last reading stands.
  }
  return bytes_;
}

bool Ceiling::is_fresh(std::size_t heap_committed_bytes, Instant now) const {
  if (is_limited_ && heap_committed_bytes > committed_bytes_) return false;
  return read_at_ && now - *read_at_ < reading_lasts;
}

std::size_t Ceiling::measure(std::size_t heap_committed_bytes) {
  measure_process(heap_committed_bytes);
  const auto heap_under = [&](std::size_t limit_bytes, std::size_t neighbour_bytes) {
    return heap_beside_neighbours(
        limit_bytes, {heap_committed_bytes, other_bytes_, neighbour_bytes}, plan_.min_heap_bytes);
  };
  if (plan_.given.memory) return heap_under(*plan_.given.memory, 0);

  const std::size_t machine_bytes = plan_.environment.machine_memory.amount;
  std::size_t tightest = SIZE_MAX;
  for (auto& [bound, neighbour_bytes] : watched_) {
    bound.read_limit(machine_bytes);
    if (!bound.bytes) continue;
    if (const std::optional<std::size_t> held = bound.read_held_bytes()) {
      neighbour_bytes =
          saturating_subtract(std::min(*held, machine_bytes), heap_committed_bytes + other_bytes_);
    }
    tightest = std::min(tightest, heap_under(*bound.bytes, neighbour_bytes));
  }
  is_limited_ = tightest != SIZE_MAX;
  // Lifting a limit never shrinks the heap.
  return is_limited_ ? tightest : std::max(bytes_, heap_on_bare_machine(machine_bytes));
}

void Ceiling::measure_process(std::size_t heap_committed_bytes) {
  const std::size_t committed_before = std::exchange(committed_bytes_, heap_committed_bytes);
  const std::size_t peak_before = std::exchange(peak_resident_bytes_, peak_resident_bytes());
  if (const std::optional<std::size_t> resident = undroppable_resident_bytes()) {
    other_bytes_ = saturating_subtract(*resident, heap_committed_bytes);
  } else if (peak_resident_bytes_ > peak_before) {
    // With no descriptor left or no /proc, a new peak still shows that the process has grown.
    other_bytes_ =
        saturating_subtract(peak_resident_bytes_, std::max(committed_before, heap_committed_bytes));
  }
}

}  // namespace tenure
