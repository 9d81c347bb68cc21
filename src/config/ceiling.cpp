#include "config/ceiling.hpp"

#include <algorithm>
#include <new>

#include "config/table.hpp"

namespace tenure {
namespace {

// The rest of a limit is for what the kernel charges to the container (page tables, sockets, the
// program's code), and for what the process allocates between two readings.
constexpr double usable_share_of_limit = 0.9;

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

Ceiling::Ceiling(const Plan& plan) : plan_{plan}, bytes_{plan.max_heap_bytes} {}

std::size_t Ceiling::current(std::size_t heap_committed_bytes, Instant now) noexcept {
  if (!plan_.follows_memory_limit || (read_at_ && now - *read_at_ < reading_lasts)) return bytes_;
  try {
    bytes_ =
        std::clamp(measure(heap_committed_bytes), plan_.min_heap_bytes, plan_.reserve_heap_bytes);
    read_at_ = now;
  } catch (const std::bad_alloc&) {
    // With no memory to read the files into, the last reading stands.
  }
  return bytes_;
}

std::size_t Ceiling::measure(std::size_t heap_committed_bytes) const {
  const std::size_t machine_bytes = plan_.environment.machine_memory.amount;
  std::optional<std::size_t> limit_bytes = plan_.given.memory;
  if (!limit_bytes) {
    const auto limit = read_memory_limit(plan_.environment.memory_group, machine_bytes);
    // Lifting a limit never shrinks the heap.
    if (!limit) return std::max(bytes_, heap_on_bare_machine(machine_bytes));
    limit_bytes = limit->amount;
  }
  return heap_within_limit(*limit_bytes,
                           saturating_subtract(anonymous_resident_bytes(), heap_committed_bytes));
}

}  // namespace tenure
