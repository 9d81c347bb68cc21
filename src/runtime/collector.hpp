#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/function_ref.hpp"
#include "heap/slot.hpp"
#include "heap/spaces.hpp"

namespace tenure::gc {

/// The JDK's names for why a collection began.
namespace cause {
constexpr std::string_view allocation_failure = "Allocation Failure";
constexpr std::string_view requested = "System.gc()";
constexpr std::string_view external_memory = "External Memory";
constexpr std::string_view forced = "Collect Every";
constexpr std::string_view idle = "Idle";
}  // namespace cause

/// A collection that someone asked for.
enum class Effort {
  young,
  full,
  trim,  ///< Full, leaving as few pages as it can, and shrinking the heap to fit.
};

/// Of the collections that `--collect-every` forces, one in this many covers the old generation.
constexpr std::uint64_t provocations_per_full = 8;

/// A thread may lose the memory that was freed for it to others, but it does not try for ever.
constexpr unsigned most_last_resorts = 8;

/// A request that keeps failing, and how far the collector has gone for it.
struct Shortage {
  Request request;
  unsigned efforts = 0;  ///< Short of a last resort.
  unsigned last_resorts = 0;
  std::uint64_t first_cycle = 0;  ///< The first to begin after the shortage did.
  /// What threads had taken from the heap when the collector last did all that it could.
  std::optional<std::size_t> taken_at_last_try{};
  std::uint64_t cycles_at_last_try = 0;  ///< Those that had ended.

  /// Returns false if none is left.
  [[nodiscard]] bool spend_last_resort() { return ++last_resorts <= most_last_resorts; }
};

/// What the runtime needs from a collector.
class Collector {
 public:
  virtual ~Collector() = default;

  // These wait, so their callers are not running mutators.

  /// Returns true to have the request tried again, or false if the heap is exhausted.
  [[nodiscard]] virtual bool make_room(Shortage& shortage) = 0;
  /// Returns after a collection that began after the call.
  virtual void collect(Effort effort, std::string_view why) = 0;
  /// The step that `--collect-every` forces. It does not wait for concurrent work.
  virtual void provoke(std::uint64_t count) = 0;
  /// Finishes any collection that is under way, then runs `body` before another can start.
  virtual void when_idle(FunctionRef<void()> body) = 0;

  [[nodiscard]] virtual std::size_t capacity_bytes() const = 0;
  /// Ends its own threads, once no collection is under way and none can be asked for.
  virtual void stop_threads() {}
  /// In the child of a fork made inside when_idle(): forgets the other threads.
  virtual void forget_threads() = 0;

  // These serve the barriers of running mutators. They never park.

  /// Where the object behind a reference is now.
  [[nodiscard]] virtual Object locate(StoredRef stored) { return stored.object(); }
  /// The same, for a reference that failed the load barrier; also mends its slot.
  [[nodiscard]] virtual Object heal(Slot /*slot*/, StoredRef stored) { return stored.object(); }
  /// Has the marker treat the references that these overwrote as live.
  virtual void shade(std::span<const Overwrite> /*overwrites*/) {}
};

}  // namespace tenure::gc
