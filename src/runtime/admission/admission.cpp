#include "runtime/admission/admission.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/mutator.hpp"

namespace tenure::gc {
namespace {

// A program that allocates less than this in a whole `uncommit_delay` is idle.
constexpr std::size_t idle_bytes = MiB;

using Occasion = FinalizerRunner::Occasion;

constexpr auto never_met = [] { return false; };

/// A delay in which a finalizer's thread is not taken to be blocked on the program.
struct Wait : Delay {
  explicit Wait(DelayLog log, std::size_t bytes = 0) : Delay{log, DelayCause::collecting, bytes} {}
  FinalizerThread::Excuse excuse;
};

}  // namespace

Admission::Admission(const Plan& plan, const PageHeap& heap, const Spaces& spaces,
                     Allowance& allowance, FinalizerRunner& finalizers, DelayLog delays)
    : plan_{plan},
      heap_{heap},
      spaces_{spaces},
      allowance_{allowance},
      finalizers_{finalizers},
      delays_{delays},
      idle_watcher_{"tenure-idle", [this] { trim_if_idle(); }, plan.uncommit_delay} {}

bool Admission::make_room(Shortage& shortage) {
  Request& request = shortage.request;
  request.is_entitled = true;
  Wait wait{delays_, request.bytes};
  const std::uint64_t climbs_before = climbs_ended_.load();
  // Threads queue behind one that climbs, or they would take whatever is freed for it. They pass a
  // line that is only draining, which they would otherwise keep from ever ending.
  const bool must_wait = is_climbing_.load() || finalizers_.is_behind_by(allowance_.capacity() / 3);
  if (request.hit_allowance && !must_wait && take_step()) return true;

  // What waits for a finalizer cannot be freed. Not in line, for a finalizer may allocate.
  if (finalizers_.is_behind_by(allowance_.capacity() / 8)) {
    wait_for_finalizers(Occasion::backlog);
  }
  {
    const std::unique_lock in_line = queue_for(line_);
    note_any_stall(wait, DelayCause::allocation);
    if (request.hit_allowance && take_step()) return true;
    // Where only gaps are left, each collection takes them from the threads that the last one
    // served. So a thread sees what is there before it starts another.
    const bool has_waited_for_another = climbs_ended_.load() != climbs_before;
    if (!request.hit_allowance && has_waited_for_another &&
        !std::exchange(shortage.has_tried_after_another, true)) {
      return true;
    }
    if (has_been_idle_unwatched()) trim_idle_heap();
    is_climbing_.store(true);
    const bool may_retry = climb(shortage);
    climbs_ended_.fetch_add(1);
    is_climbing_.store(false);
    note_any_stall(wait, DelayCause::allocation);
    // Running out of allowance is routine, and says nothing of the memory that the request needs.
    if (may_retry && request.hit_allowance) shortage = {request};
    // Not paced: a cycle that began now would close the gaps before the request is tried again.
    static_cast<void>(allowance_.take_step());
    if (may_retry) return true;
  }
  wait_for_finalizers(Occasion::exhaustion);
  return finalizers_.releases() != shortage.releases_at_last_try && shortage.ladder.restart();
}

// Standing in line behind a thread that stalls is a stall too.
void Admission::note_any_stall(Delay& delay, DelayCause cause) const {
  if (stalled_until_.load() > delay.start()) delay.note_stall(cause);
}

void Admission::wait_for_finalizers(Occasion occasion) {
  const Delay::Part part{DelayCause::finalizers};
  if (finalizers_.wait(occasion)) part.insist();
}

void Admission::before_large_object() {
  const Delay delay{delays_, DelayCause::new_memory};
  allowance_.before_large_object();
}

bool Admission::take_step() {
  const Allowance::Step step = allowance_.take_step();
  if (step == Allowance::Step::taken) collector_->keep_pace();
  return step != Allowance::Step::none;
}

bool Admission::climb(Shortage& shortage) {
  const Request& request = shortage.request;
  const bool has_retried = shortage.taken_at_last_try.has_value();
  // Other threads may have taken what was freed, or a collection may have closed it for now.
  bool was_robbed = has_retried && (shortage.taken_at_last_try != spaces_.taken_bytes() ||
                                    shortage.closings_after_last_try != spaces_.closings());
  // Free memory is no use if a large object has already found no addresses in it.
  const bool room_misleads = has_retried && !was_robbed && has_room_for(request);

  for (; const std::optional<Rung> rung = shortage.ladder.next(was_robbed); was_robbed = false) {
    allowance_.withhold();
    shortage.taken_at_last_try = spaces_.taken_bytes();
    shortage.releases_at_last_try = finalizers_.releases();
    const auto is_met = [&] {
      return rung != Rung::thorough && !room_misleads && has_room_for(request);
    };
    const Rung reached = reclaim(*rung, {cause::allocation_failure, is_met});
    shortage.closings_after_last_try = spaces_.closings();
    shortage.ladder.note_reached(reached);
    // With so little left by the last old collection, lesser ones could go on for ever.
    if (allowance_.is_exhausted(request)) continue;
    if (reached == Rung::thorough || !allowance_.is_cramped()) return true;
  }
  return false;
}

bool Admission::has_room_for(const Request& request) const {
  if (allowance_.is_cramped() || !allowance_.has_any_left()) return false;
  return request.hit_allowance ||
         heap_.free_bytes() >= spaces_.page_bytes(request) + spaces_.headroom();
}

Rung Admission::reclaim(Rung rung, const Need& need) {
  const Reclaimed reclaimed = collector_->reclaim(rung, need);
  if (reclaimed.has_stalled) stalled_until_.store(Clock::now());
  return reclaimed.rung;
}

void Admission::collect_for_outsider(Effort effort) {
  if (effort == Effort::full && has_been_idle_unwatched()) effort = Effort::trim;
  const FinalizerThread::Excuse excuse;
  std::optional<Allowance::Trimming> trimming;
  if (effort == Effort::trim) trimming.emplace(allowance_);
  collector_->collect(effort, cause::requested);
  if (effort == Effort::full) allowance_.forget_peak();
  allowance_.release_all_memory();
}

void Admission::collect(Effort effort) {
  collect_for_outsider(effort);
  if (!finalizers_.has_due()) return;
  const Wait wait{delays_};
  wait_for_finalizers(Occasion::request);
}

void Admission::before_owner(tenure_finalizer finalizer) {
  external_.note_owner(finalizer);
  look_after_owners(true);
}

void Admission::look_after_owners(bool makes_one) {
  if (finalizers_.wants_waiter()) {
    blocking([&] {
      const Wait wait{delays_};
      wait_for_finalizers(Occasion::allocation);
    });
  }
  if (!external_.wants_sample() || is_in_finalizer()) return;
  // Only the threads that add to the pressure queue behind one that is relieving it.
  if (!makes_one && sampling_.queue_length() != 0) return;
  wipe_returned_frames();  // Each stale word there could keep an owner, however much it owns.
  blocking([&] { sample_external(); });
}

void Admission::sample_external() {
  Wait wait{delays_};
  {
    const std::unique_lock turn = queue_for(sampling_);
    note_any_stall(wait, DelayCause::external_memory);
    const std::optional<Rung> rung = external_.sample();
    if (!rung) return;
    static_cast<void>(reclaim(*rung, {cause::external_memory, never_met}));
  }
  finish_external_collection(wait);
}

void Admission::adjust_external_bytes(std::ptrdiff_t change) {
  const std::optional<Rung> rung = external_.report(change);
  if (!rung) return;
  blocking([&] {
    Wait wait{delays_};
    static_cast<void>(reclaim(*rung, {cause::external_memory, never_met}));
    finish_external_collection(wait);
  });
}

void Admission::finish_external_collection(Delay& delay) {
  note_any_stall(delay, DelayCause::external_memory);
  wait_for_finalizers(Occasion::pressure);
  const std::unique_lock turn = queue_for(sampling_);
  external_.note_outcome(!finalizers_.has_due() && !collector_->has_due_finalizers());
}

void Admission::note_collection() {
  last_collection_.store(Clock::now());
  external_.count_anew();  // It must see how low they go, whenever the finalizers run.
  // A client of libgc that has one thread counts on being collected only inside its own calls.
  const bool may_watch = plan_.starts_threads() && plan_.has_barriers();
  if (may_watch && !idle_watcher_.is_started() && allowance_.could_shrink()) idle_watcher_.wake();
}

// `serial` starts no thread, so its next collection has to notice.
bool Admission::has_been_idle_unwatched() const {
  return plan_.collector == CollectorKind::serial &&
         Clock::now() - last_collection_.load() > plan_.uncommit_delay && allowance_.could_shrink();
}

// A program can drop data without allocating, so it is trimmed again each time that its idleness
// has lasted twice as long.
void Admission::trim_if_idle() {
  const std::size_t taken = spaces_.taken_bytes();
  const bool is_idle = taken - std::exchange(taken_at_last_look_, taken) < idle_bytes;
  idle_periods_ = is_idle ? idle_periods_ + 1 : 0;
  if (std::has_single_bit(idle_periods_) && allowance_.could_shrink()) trim_idle_heap();
}

// A program that only reads counts as idle, so this keeps to the collector's usual pauses.
void Admission::trim_idle_heap() {
  const Allowance::Trimming trimming{allowance_};
  static_cast<void>(collector_->reclaim(Rung::old, {cause::idle, never_met}));
  allowance_.release_all_memory();
}

void Admission::forget_threads() {
  line_.forget_others(false);
  is_climbing_.store(false);
  sampling_.forget_others(false);
  allowance_.forget_threads();
  idle_watcher_.forget_thread();
}

}  // namespace tenure::gc
