#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/striped.hpp"
#include "heap/object.hpp"
#include "runtime/mutator.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// Everything behind the inline fast path: the area rule, and the loop that asks the collector for
/// room until a request succeeds or the heap is exhausted.
class Allocator {
 public:
  explicit Allocator(Runtime& runtime) : runtime_{runtime} {}

  /// A zeroed object. Throws Failure.
  [[nodiscard]] Object allocate(Mutator& mutator, const Type& type, std::size_t length);

  // The steps of that which serve objects of any layout.

  /// Calls `attempt`, and has room made, until it succeeds or the heap is exhausted.
  [[nodiscard]] bool persist(Mutator& mutator, const Request& wanted,
                             FunctionRef<bool(Request&)> attempt);
  /// Memory that is no page yet.
  struct LargeMemory {
    Extent extent;
    bool is_lazy;  ///< The parts that the program never writes take no memory.
  };
  [[nodiscard]] std::optional<LargeMemory> take_large(Mutator& mutator, Request& request,
                                                      bool must_be_zero);
  /// Calls `take`, and touches what that gives if it is new memory.
  [[nodiscard]] std::optional<Chunk> take_timed(FunctionRef<std::optional<Chunk>()> take);
  /// Tells the log and the recording. persist() does so itself.
  void announce_failure(std::size_t bytes);
  /// For an area whose objects are all alike, and for an object outside any.
  void count_area() { refills_.fetch_add(1, std::memory_order_relaxed); }
  void count_outside(std::size_t bytes);

  /// Since the heap was created.
  [[nodiscard]] AreaCounts counts() const;
  void count_waste(std::size_t bytes) { wasted_bytes_.fetch_add(bytes, std::memory_order_relaxed); }

 private:
  struct Attempt;
  struct OutsideCounts {
    std::atomic<std::uint64_t> allocations{0};
    std::atomic<std::uint64_t> bytes{0};
  };

  [[nodiscard]] Object try_small(Attempt& attempt);
  [[nodiscard]] bool refill(Attempt& attempt, std::size_t preferred);
  [[nodiscard]] Object try_outside(Attempt& attempt);
  [[nodiscard]] Object try_large(Attempt& attempt);
  void offer_sample(Mutator& mutator, Object object, std::size_t area_bytes);
  void collect_if_forced();
  [[noreturn]] void fail_to_allocate(const Type& type, std::size_t bytes) const;

  Runtime& runtime_;
  std::atomic<std::uint64_t> refills_{0};
  std::atomic<std::uint64_t> wasted_bytes_{0};
  Striped<OutsideCounts> outside_;
  std::atomic<std::uint64_t> checked_allocations_{0};
};

}  // namespace tenure::gc
