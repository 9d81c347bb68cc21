#include "collectors/regional/regional.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tracing/verifier.hpp"

namespace tenure::gc {
namespace {

constexpr std::string_view evacuation = "G1 Evacuation Pause";
constexpr std::string_view nothing_to_reclaim =
    "G1 Compaction Pause (marking and mixed pauses freed too little)";

// Mixed pauses end when what is left to gain is this small a share of the free heap.
constexpr double negligible_gain = 0.02;

// Young survivors can take all the room for copies twice: when new, and when found to be sparse.
// Candidates that then still do not fit would only hold up the next marking.
constexpr int most_fruitless_pauses = 3;

PauseModel::OldPage cost_of(const CandidateSets::Candidate* candidate) {
  return {candidate->page->garbage_bytes(), candidate->page->live_bytes, candidate->objects,
          candidate->slots.size()};
}

}  // namespace

class RegionalCollector::Collecting {
 public:
  explicit Collecting(RegionalCollector& collector) : collector_{collector} {
    const Instant asked = Clock::now();
    collector_.turn_.lock();
    // Time spent behind another thread's pause has been reported with that pause.
    collector_.waiting_since_ = std::max(asked, collector_.runtime_.world().last_resumed());
  }
  Collecting(const Collecting&) = delete;
  Collecting& operator=(const Collecting&) = delete;
  ~Collecting() {
    collector_.waiting_since_.reset();
    collector_.turn_.unlock();
  }

 private:
  RegionalCollector& collector_;
};

RegionalCollector::RegionalCollector(Runtime& runtime)
    : runtime_{runtime}, pauses_{runtime}, marking_thread_{"tenure-mark", [this] { mark(); }} {
  grant_nursery();
}

// Each step makes way as soon as a pause wants its turn.
void RegionalCollector::mark() {
  const auto is_wanted = [&] { return turn_.queue_length() > 1; };
  while (step(is_wanted) != OldCycle::Stage::done) continue;
}

bool RegionalCollector::make_room(Shortage& shortage) {
  if (shortage.request.hit_allowance && pauses_.sizer().extend_grant()) return true;
  const Instant asked = Clock::now();
  const Collecting collecting{*this};
  const bool may_retry = collect_for(shortage);
  if (hurried_until_ > asked) runtime_.report_stall(shortage.request, asked, hurried_until_);
  return may_retry;
}

bool RegionalCollector::collect_for(Shortage& shortage) {
  Request& request = shortage.request;
  request.is_entitled = true;
  if (request.hit_allowance) {
    // Another thread may have collected while this one waited for its turn.
    if (pauses_.sizer().extend_grant()) return true;
  } else if (shortage.efforts++ != 0) {
    return recover(shortage);
  }
  empty_nursery(evacuation);
  return !pauses_.is_cramped() || recover(shortage);
}

void RegionalCollector::empty_nursery(std::string_view why) {
  const Instant start = Clock::now();
  collect_young(why, marking_is_due());
  // Each pass frees room for the next to copy more into.
  for (int passes = 0; passes < 4 && pauses_.left_much_garbage(); ++passes)
    collect_young(why, false);
  go_on_mixing(why, start);
}

// In a full heap, room for copies limits a mixed pause before time does. A nursery would take what
// it freed, so more follow at once, for as long as they fit in the goal together.
void RegionalCollector::go_on_mixing(std::string_view why, Instant start) {
  while (candidates_ && lacked_room_) {
    const Duration spent = Clock::now() - start;
    if (spent > runtime_.plan().pause_goal / 2) return;
    collect_young(why, false, spent);
  }
}

// The program has outrun the marking. It waits for one, and for the mixed pauses that follow,
// before the heap is compacted.
bool RegionalCollector::recover(Shortage& shortage) {
  const std::size_t needed = runtime_.spaces().page_bytes(shortage.request);
  const auto has_room = [&] {
    return runtime_.heap().free_bytes() >= needed && !pauses_.is_cramped();
  };
  for (bool is_fresh = false; shortage.efforts <= 2 && !is_fresh;) {
    is_fresh = !marking_ && !candidates_;
    if (is_fresh) collect_young(evacuation, true);
    finish_marking();
    while (candidates_ && !has_room()) {
      const Instant start = Clock::now();
      collect_young(evacuation, false);
      go_on_mixing(evacuation, start);
    }
    if (has_room()) {
      grant_nursery();
      return true;
    }
  }
  return pauses_.try_last_resort(shortage, [&] { collect_full(nothing_to_reclaim, true); });
}

bool RegionalCollector::marking_is_due() const {
  if (marking_ || candidates_) return false;
  const OldTrigger::Sample now = pauses_.sizer().old_sample();
  if (trigger_.is_due(now)) return true;
  // Marking again at once would find what the last marking found.
  const bool has_grown =
      trigger_.growth(now) > saturating_subtract(now.capacity, now.old_bytes) / 8;
  return !now.can_grow && has_grown &&
         now.old_bytes > threshold_.old_bytes(now.capacity, nursery_bytes_);
}

void RegionalCollector::collect_young(std::string_view why, bool starts_marking, Duration spent) {
  Cycle cycle{runtime_, Scope::young, "G1New", why};
  List<Page*> covered;
  const Marks marks =
      marking_ && marking_->stage() == OldCycle::Stage::sweep ? Marks::complete : Marks::unsettled;
  const auto collect = [&](const WorldStopped& stopped) {
    verify_if_asked(runtime_, stopped, "before a young collection", marks);
    const std::size_t taken = runtime_.spaces().taken_bytes();
    PauseModel::Sample sample{{}, {}, 0, taken - std::exchange(taken_at_last_pause_, taken)};
    if (starts_marking) {
      candidates_.reset();
      covered = pauses_.begin_marking(stopped);
    }
    const List<Page*> old_pages = choose_old_pages(runtime_.plan().pause_goal - spent,
                                                   sample.nursery_bytes, sample.old_units);
    if (!old_pages.empty()) cycle.event().scope = Scope::mixed;

    const Pauses::YoungOutcome outcome =
        pauses_.collect_young(stopped, cycle,
                              {old_pages, (marking_ ? marking_->candidates() : candidates_).get(),
                               starts_marking, starts_marking || marking_.has_value()});

    sample.pause = outcome.cost;
    sample.work = outcome.work;
    sample.pages = outcome.pages;
    model_.learn(sample);
    const Instant now = Clock::now();
    threshold_.after_young(outcome.work.promoted_bytes, now - std::exchange(last_pause_, now));
    trigger_.after_young(outcome.cost, pauses_.sizer().old_sample());
    drop_spent_candidates();
    grant_nursery();
    verify_if_asked(runtime_, stopped, "after a young collection", marks);
  };
  cycle.pause(starts_marking ? "Pause Young (Concurrent Start)"
              : candidates_  ? "Pause Young (Mixed)"
                             : "Pause Young",
              collect, std::exchange(waiting_since_, {}));
  pauses_.sizer().release_memory();
  cycle.finish();
  if (starts_marking) {
    marking_.emplace(runtime_, pauses_.marker(), why, std::move(covered));
    if (runtime_.plan().concurrent_workers != 0) marking_thread_.wake();
  }
}

List<Page*> RegionalCollector::choose_old_pages(Seconds goal, std::size_t nursery_bytes,
                                                double& units) {
  lacked_room_ = false;
  if (!candidates_) fruitless_pauses_ = 0;
  if (!candidates_) return {};
  List<CandidateSets::Candidate*> ranked = candidates_->remaining();
  std::ranges::sort(ranked, std::greater{},
                    [](const auto* candidate) { return cost_of(candidate).yield(); });
  List<PauseModel::OldPage> costs(ranked.size());
  std::ranges::transform(ranked, costs.begin(), cost_of);
  const std::size_t count =
      model_.old_pages_for(costs, goal, nursery_bytes, pauses_.room_for_old_copies());
  lacked_room_ = count < model_.old_pages_for(costs, goal, nursery_bytes, SIZE_MAX);
  fruitless_pauses_ = count == 0 ? fruitless_pauses_ + 1 : 0;
  for (const PauseModel::OldPage& page : std::span{costs}.first(count)) units += page.units();
  return candidates_->take(std::span{ranked}.first(count));
}

void RegionalCollector::drop_spent_candidates() {
  if (!candidates_) return;
  std::size_t garbage_bytes = 0;
  for (const auto* candidate : candidates_->remaining())
    garbage_bytes += candidate->page->garbage_bytes();
  const bool are_spent = garbage_bytes <= scale(pauses_.sizer().room(), negligible_gain);
  if (are_spent || fruitless_pauses_ >= most_fruitless_pauses) candidates_.reset();
}

void RegionalCollector::grant_nursery() {
  // A mixed pause shares its time, and its room for copies, with the old pages.
  const bool is_next_mixed = candidates_ || marking_;
  const std::size_t fitting = pauses_.nursery_bytes();
  const std::size_t within_goal =
      model_.nursery_for(runtime_.plan().pause_goal / (candidates_ ? 2 : 1));
  nursery_bytes_ = runtime_.plan().nursery_bytes
                       ? fitting
                       : std::min(within_goal, is_next_mixed ? scale(fitting, 0.75) : fitting);
  pauses_.sizer().grant(nursery_bytes_);
}

void RegionalCollector::collect_full(std::string_view why, bool is_thorough, Effort fit) {
  finish_marking();
  candidates_.reset();
  Cycle cycle{runtime_, Scope::full, "G1Full", why};
  const auto collect = [&](const WorldStopped& stopped) {
    const Duration cost = pauses_.collect_full(stopped, cycle, is_thorough);
    trigger_.after_old(cost, runtime_.heap().old_bytes());
    taken_at_last_pause_ = runtime_.spaces().taken_bytes();
    pauses_.sizer().fit(fit);
    grant_nursery();
  };
  cycle.pause("Pause Full", collect, std::exchange(waiting_since_, {}));
  pauses_.sizer().release_memory();
  cycle.finish();
}

void RegionalCollector::advance(StopRequest should_stop) {
  marking_->step(should_stop);
  if (marking_->stage() != OldCycle::Stage::done) return;
  const CollectionEvent& event = marking_->report().event();
  threshold_.after_marking(Clock::now() - event.start);
  trigger_.after_old(event.cpu.user + event.cpu.system,
                     runtime_.heap().old_bytes() - marking_->reclaimable_bytes());
  candidates_ = std::move(marking_->candidates());
  marking_->report().finish();
  marking_.reset();
}

void RegionalCollector::finish_marking() {
  if (!marking_) return;
  waiting_since_.reset();
  marking_->hurry();
  while (marking_) advance(never_stop);
  hurried_until_ = Clock::now();
}

OldCycle::Stage RegionalCollector::step(StopRequest should_stop) {
  const std::scoped_lock turn{turn_};
  if (marking_) advance(should_stop);
  return marking_ ? marking_->stage() : OldCycle::Stage::done;
}

void RegionalCollector::start_marking(std::string_view why) {
  const Collecting collecting{*this};
  collect_young(why, !marking_);
}

void RegionalCollector::collect(Effort effort, std::string_view why) {
  const Collecting collecting{*this};
  if (effort != Effort::young) return collect_full(why, effort == Effort::trim, effort);
  collect_young(why, marking_is_due());
}

void RegionalCollector::provoke(std::uint64_t count) {
  const Collecting collecting{*this};
  if (count % (8 * provocations_per_full) == 0) return collect_full(cause::forced, true);
  if (marking_ && runtime_.plan().concurrent_workers == 0) advance(never_stop);
  collect_young(cause::forced, count % provocations_per_full == 0 && !marking_);
}

void RegionalCollector::when_idle(FunctionRef<void()> body) {
  const std::scoped_lock turn{turn_};
  finish_marking();
  body();
}

void RegionalCollector::forget_threads() {
  turn_.forget_others(true);
  pauses_.sizer().forget_threads();
  marking_thread_.forget_thread();
}

void RegionalCollector::shade(std::span<const Overwrite> overwrites) {
  Marker::Feed feed{pauses_.marker()};
  for (const Overwrite& overwrite : overwrites) feed.shade(StoredRef{overwrite.old}.object());
}

}  // namespace tenure::gc
