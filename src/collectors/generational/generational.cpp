#include "collectors/generational/generational.hpp"

#include <algorithm>
#include <mutex>

namespace tenure::gc {

GenerationalCollector::GenerationalCollector(const CollectorParts& parts)
    : allowance_{parts.allowance},
      journal_{parts.journal},
      is_serial_{parts.plan.collector == CollectorKind::serial},
      pauses_{parts, *this} {
  allowance_.grant_nursery(pauses_.copy_forecast());
}

Reclaimed GenerationalCollector::reclaim(Rung rung, const Need& need) {
  const std::unique_lock turn = queue_for(turn_);
  if (need.is_met()) return {rung};  // Another thread collected while this one waited for its turn.
  if (rung == Rung::young && !allowance_.old_is_due() && !allowance_.full_is_cheaper()) {
    collect_young(need.why);
    return {Rung::young};
  }
  collect_full(need.why, rung == Rung::thorough);
  return {std::max(rung, Rung::old)};
}

void GenerationalCollector::collect_young(std::string_view why) {
  pauses_.prepare_young(false);
  run({journal_, Scope::young, is_serial_ ? "DefNew" : "ParallelScavenge", why},
      [&](const WorldStopped& stopped, Cycle& cycle) {
        pauses_.checkpoints().pass(stopped, "before a young collection");
        pauses_.collect_young(stopped, cycle, {});
        pauses_.checkpoints().pass(stopped, "after a young collection");
      });
}

void GenerationalCollector::collect_full(std::string_view why, bool is_thorough) {
  pauses_.prepare_full();
  run({journal_, Scope::full, is_serial_ ? "SerialOld" : "ParallelOld", why},
      [&](const WorldStopped& stopped, Cycle& cycle) {
        pauses_.collect_full(stopped, cycle, is_thorough);
      });
}

void GenerationalCollector::run(Cycle cycle,
                                FunctionRef<void(const WorldStopped&, Cycle&)> collect) {
  cycle.pause("GC Pause", [&](const WorldStopped& stopped) {
    collect(stopped, cycle);
    allowance_.grant_nursery(pauses_.copy_forecast());
  });
  allowance_.release_memory();
  cycle.finish();
}

void GenerationalCollector::collect(Effort effort, std::string_view why) {
  const std::scoped_lock turn{turn_};
  if (effort == Effort::young) return collect_young(why);
  collect_full(why, effort == Effort::trim);
}

void GenerationalCollector::provoke(std::uint64_t count) {
  const std::scoped_lock turn{turn_};
  if (count % provocations_per_full == 0) return collect_full(cause::forced, true);
  collect_young(cause::forced);
}

}  // namespace tenure::gc
