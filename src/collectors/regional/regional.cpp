#include "collectors/regional/regional.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace tenure::gc {
namespace {

constexpr std::string_view evacuation = "G1 Evacuation Pause";
constexpr std::string_view nothing_to_reclaim =
    "G1 Compaction Pause (marking and mixed pauses freed too little)";
constexpr std::string_view cheapest = "Cheaper Than Young Pauses";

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
    collector_.waiting_since_ = std::max(asked, collector_.parts_.journal.world.last_resumed());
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

RegionalCollector::RegionalCollector(const CollectorParts& parts)
    : parts_{parts}, pauses_{parts, *this}, marking_thread_{"tenure-mark", [this] { mark(); }} {
  grant_nursery();
}

// Each step makes way as soon as a pause wants its turn.
void RegionalCollector::mark() {
  const auto is_wanted = [&] { return turn_.queue_length() > 1; };
  while (step(is_wanted) != OldCycle::Stage::done) continue;
}

Reclaimed RegionalCollector::reclaim(Rung rung, const Need& need) {
  const Instant asked = Clock::now();
  const Collecting collecting{*this};
  const std::string_view why = need.why == cause::allocation_failure ? evacuation : need.why;
  // Another thread may have collected while this one waited for its turn.
  if (need.is_met()) return {rung, hurried_until_ > asked};
  if (rung == Rung::thorough) {
    collect_full(nothing_to_reclaim, true);
  } else if (need.why == cause::allocation_failure && full_is_cheaper()) {
    collect_full(cheapest, false);
    rung = Rung::old;
  } else if (rung == Rung::old) {
    reclaim_old({why, need.is_met});
  } else {
    empty_nursery(why);
  }
  return {rung, hurried_until_ > asked};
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
    if (spent > parts_.plan.pause_goal / 2) return;
    collect_young(why, false, spent);
  }
}

// Waits for the marking that is under way and for the mixed pauses that follow, and if that is not
// enough, for new ones.
void RegionalCollector::reclaim_old(const Need& need) {
  for (bool is_fresh = false; !is_fresh && !need.is_met();) {
    is_fresh = !marking_ && !candidates_;
    if (is_fresh) collect_young(need.why, true);
    finish_marking();
    grant_nursery();
    while (candidates_ && !need.is_met()) {
      const Instant start = Clock::now();
      collect_young(need.why, false);
      go_on_mixing(need.why, start);
    }
  }
}

bool RegionalCollector::marking_is_due() const {
  return !marking_ && !candidates_ && parts_.allowance.old_is_due();
}

bool RegionalCollector::full_is_cheaper() const {
  return !marking_ && parts_.allowance.full_is_cheaper();
}

void RegionalCollector::collect_young(std::string_view why, bool starts_marking, Duration spent) {
  Cycle cycle{parts_.journal, Scope::young, "G1New", why};
  Pauses::Snapshot snapshot;
  const Marks marks =
      marking_ && marking_->stage() == OldCycle::Stage::sweep ? Marks::complete : Marks::unsettled;
  const auto collect = [&](const WorldStopped& stopped) {
    pauses_.checkpoints().pass(stopped, "before a young collection", marks);
    const std::size_t taken = parts_.spaces.taken_bytes();
    PauseModel::Sample sample{{}, {}, 0, taken - std::exchange(taken_at_last_pause_, taken)};
    if (starts_marking) candidates_.reset();
    const List<Page*> old_pages =
        choose_old_pages(parts_.plan.pause_goal - spent, sample.nursery_bytes, sample.old_units);
    if (!old_pages.empty()) cycle.event().scope = Scope::mixed;

    Pauses::YoungOutcome outcome =
        pauses_.collect_young(stopped, cycle,
                              {old_pages, (marking_ ? marking_->candidates() : candidates_).get(),
                               starts_marking, starts_marking || marking_.has_value()});

    sample.pause = outcome.cost;
    sample.work = outcome.work;
    sample.pages = outcome.pages;
    model_.learn(sample);
    snapshot = std::move(outcome.snapshot);
    drop_spent_candidates();
    grant_nursery();
    pauses_.checkpoints().pass(stopped, "after a young collection", marks);
  };
  pauses_.prepare_young(candidates_ && !starts_marking);
  cycle.pause(starts_marking ? "Pause Young (Concurrent Start)"
              : candidates_  ? "Pause Young (Mixed)"
                             : "Pause Young",
              collect, std::exchange(waiting_since_, {}));
  parts_.allowance.release_memory();
  cycle.finish();
  if (starts_marking) {
    marking_.emplace(parts_, pauses_.marker(), pauses_.checkpoints(), why, std::move(snapshot));
    if (parts_.plan.concurrent_workers != 0) marking_thread_.wake();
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
  const bool are_spent = garbage_bytes <= scale(parts_.allowance.room(), negligible_gain);
  if (are_spent || fruitless_pauses_ >= most_fruitless_pauses) candidates_.reset();
}

void RegionalCollector::grant_nursery() {
  // A mixed pause shares its time, and its room for copies, with the old pages.
  HeapBudget::CopyForecast copies = pauses_.copy_forecast();
  if (candidates_ || marking_) copies.aged_bytes += parts_.allowance.room() / 5;
  const std::size_t within_goal =
      model_.nursery_for(parts_.plan.pause_goal / (candidates_ ? 2 : 1));
  const bool is_unlimited = parts_.plan.nursery_bytes || full_is_cheaper();
  parts_.allowance.grant_nursery(copies, is_unlimited ? SIZE_MAX : within_goal);
}

void RegionalCollector::collect_full(std::string_view why, bool is_thorough) {
  finish_marking();
  candidates_.reset();
  Cycle cycle{parts_.journal, Scope::full, "G1Full", why};
  const auto collect = [&](const WorldStopped& stopped) {
    pauses_.collect_full(stopped, cycle, is_thorough);
    taken_at_last_pause_ = parts_.spaces.taken_bytes();
    grant_nursery();
  };
  pauses_.prepare_full();
  cycle.pause("Pause Full", collect, std::exchange(waiting_since_, {}));
  parts_.allowance.release_memory();
  cycle.finish();
}

void RegionalCollector::advance(StopRequest should_stop) {
  marking_->step(should_stop);
  if (marking_->stage() != OldCycle::Stage::done) return;
  parts_.allowance.after_old(marking_->outcome());
  parts_.allowance.release_memory();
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
  if (effort != Effort::young) return collect_full(why, effort == Effort::trim);
  collect_young(why, marking_is_due());
}

void RegionalCollector::provoke(std::uint64_t count) {
  const Collecting collecting{*this};
  if (count % (8 * provocations_per_full) == 0) return collect_full(cause::forced, true);
  if (marking_ && parts_.plan.concurrent_workers == 0) advance(never_stop);
  collect_young(cause::forced, count % provocations_per_full == 0 && !marking_);
}

void RegionalCollector::stay_idle() {
  std::unique_lock turn{turn_};
  finish_marking();
  turn.release();
}

void RegionalCollector::forget_threads() {
  turn_.forget_others(true);
  marking_thread_.forget_thread();
}

void RegionalCollector::shade(std::span<const Overwrite> overwrites) {
  Marker::Feed feed{pauses_.marker()};
  for (const Overwrite& overwrite : overwrites) feed.shade(StoredRef{overwrite.old}.object());
}

}  // namespace tenure::gc
