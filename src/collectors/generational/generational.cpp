#include "collectors/generational/generational.hpp"

#include <mutex>

#include "tracing/verifier.hpp"

namespace tenure::gc {

GenerationalCollector::GenerationalCollector(Runtime& runtime)
    : runtime_{runtime},
      is_serial_{runtime.plan().collector == CollectorKind::serial},
      pauses_{runtime} {
  pauses_.sizer().grant(pauses_.nursery_bytes());
}

bool GenerationalCollector::make_room(Shortage& shortage) {
  Request& request = shortage.request;
  if (request.hit_allowance && pauses_.sizer().extend_grant()) return true;
  const std::scoped_lock turn{turn_};
  request.is_entitled = true;
  // Another thread may have collected while this one waited for its turn.
  if (request.hit_allowance) return pauses_.sizer().extend_grant() || empty_nursery(shortage);
  if (shortage.efforts == 0) {
    ++shortage.efforts;
    collect_young(cause::allocation_failure);
    return true;
  }
  return pauses_.try_last_resort(shortage, [&] { collect_full(cause::allocation_failure, true); });
}

bool GenerationalCollector::empty_nursery(Shortage& shortage) {
  if (is_serial_ && pauses_.sizer().has_been_idle()) {
    collect_full(cause::idle, true, Effort::trim);
    return true;
  }
  if (!old_is_due()) {
    collect_young(cause::allocation_failure);
    if (!pauses_.is_cramped()) return true;
  }
  collect_full(cause::allocation_failure, false);
  return !pauses_.is_exhausted(shortage.request) ||
         pauses_.try_last_resort(shortage, [&] { collect_full(cause::allocation_failure, true); });
}

void GenerationalCollector::collect_young(std::string_view why) {
  Cycle cycle{runtime_, Scope::young, is_serial_ ? "DefNew" : "ParallelScavenge", why};
  cycle.pause("GC Pause", [&](const WorldStopped& stopped) {
    verify_if_asked(runtime_, stopped, "before a young collection");
    const Duration cost = pauses_.collect_young(stopped, cycle, {}).cost;
    trigger_.after_young(cost, pauses_.sizer().old_sample());
    pauses_.sizer().grant(pauses_.nursery_bytes());
    verify_if_asked(runtime_, stopped, "after a young collection");
  });
  pauses_.sizer().release_memory();
  cycle.finish();
}

void GenerationalCollector::collect_full(std::string_view why, bool is_thorough, Effort fit) {
  Cycle cycle{runtime_, Scope::full, is_serial_ ? "SerialOld" : "ParallelOld", why};
  cycle.pause("GC Pause", [&](const WorldStopped& stopped) {
    const Duration cost = pauses_.collect_full(stopped, cycle, is_thorough);
    trigger_.after_old(cost, runtime_.heap().old_bytes());
    pauses_.sizer().fit(fit);
    pauses_.sizer().grant(pauses_.nursery_bytes());
  });
  pauses_.sizer().release_memory();
  cycle.finish();
}

void GenerationalCollector::collect(Effort effort, std::string_view why) {
  const std::scoped_lock turn{turn_};
  if (effort == Effort::young) return collect_young(why);
  if (pauses_.sizer().has_been_idle()) effort = Effort::trim;
  collect_full(why, effort == Effort::trim, effort);
}

void GenerationalCollector::provoke(std::uint64_t count) {
  const std::scoped_lock turn{turn_};
  if (count % provocations_per_full == 0) return collect_full(cause::forced, true);
  collect_young(cause::forced);
}

void GenerationalCollector::when_idle(FunctionRef<void()> body) {
  const std::scoped_lock turn{turn_};
  body();
}

void GenerationalCollector::forget_threads() {
  turn_.forget_others(true);
  pauses_.sizer().forget_threads();
}

}  // namespace tenure::gc
