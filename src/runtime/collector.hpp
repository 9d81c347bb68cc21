#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/function_ref.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

class ObjectGraph;

/// The JDK's names for why a collection began.
namespace cause {
constexpr std::string_view allocation_failure = "Allocation Failure";
constexpr std::string_view requested = "System.gc()";
constexpr std::string_view external_memory = "External Memory";
constexpr std::string_view forced = "Collect Every";
constexpr std::string_view idle = "Idle";
}  // namespace cause

/// A collection that the program asked for.
enum class Effort {
  young,
  full,
  trim,  ///< Full, leaving as few pages as it can, and shrinking the heap to fit.
};

/// Of the collections that `--collect-every` forces, one in this many covers the old generation.
constexpr std::uint64_t provocations_per_full = 8;

/// How hard a collector tries for a thread that needs memory.
enum class Rung {
  young,
  old,       ///< By the collector's usual way with the old generation.
  thorough,  ///< Whatever the pause, leaving as few pages as it can.
};

/// What a thread waits for.
struct Need {
  std::string_view why;
  FunctionRef<bool()> is_met;
};

struct Reclaimed {
  Rung rung;                 ///< Higher than was asked for, if such a collection was due anyway.
  bool has_stalled = false;  ///< It waited for work that is otherwise done beside the program.
};

/// What the runtime needs from a collector.
class Collector {
 public:
  virtual ~Collector() = default;

  // These wait, so their callers are not running mutators.

  /// Returns once the need is met, or else after a collection at this rung that began after the
  /// call.
  [[nodiscard]] virtual Reclaimed reclaim(Rung rung, const Need& need) = 0;
  /// The program has taken another step of its allowance.
  virtual void keep_pace() {}
  /// Returns after a collection that began after the call.
  virtual void collect(Effort effort, std::string_view why) = 0;
  /// The step that `--collect-every` forces. It does not wait for concurrent work.
  virtual void provoke(std::uint64_t count) = 0;
  /// Finishes any collection that is under way, and lets no other start until end_idleness().
  virtual void stay_idle() = 0;
  virtual void end_idleness() = 0;
  /// Runs `body` between those two.
  void when_idle(FunctionRef<void()> body) {
    struct Idle {
      Collector& collector;
      ~Idle() { collector.end_idleness(); }
    };
    stay_idle();
    const Idle idle{*this};
    body();
  }

  /// How to read the objects, if they are not of the usual layout.
  [[nodiscard]] virtual ObjectGraph* own_graph() { return nullptr; }
  /// False if the program counts on being collected only inside its own calls.
  [[nodiscard]] virtual bool may_collect_from_outside() { return true; }

  /// Whether finalizers that it keeps itself, and that no one waits for, have yet to run.
  [[nodiscard]] virtual bool has_due_finalizers() const { return false; }

  /// Ends its own threads, once no collection is under way and none can be asked for.
  virtual void stop_threads() {}
  /// In the child of a fork made while it stays idle: forgets the other threads.
  virtual void forget_threads() = 0;

  // These serve the barriers of running mutators. They never park.

  /// Where the object behind a reference is now.
  [[nodiscard]] virtual Object locate(StoredRef stored) { return stored.object(); }
  /// The same, for a reference that failed the load barrier; also mends its slot.
  [[nodiscard]] virtual Object heal(Slot /*slot*/, StoredRef stored) { return stored.object(); }
  /// Has the marker treat the references that these overwrote as live.
  virtual void shade(std::span<const Overwrite> /*overwrites*/) {}
  /// A thread's stores have added this many slots to the remembered set.
  virtual void note_remembered(std::size_t /*slots*/) {}
};

}  // namespace tenure::gc
