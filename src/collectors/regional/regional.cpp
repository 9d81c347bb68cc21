#include "collectors/regional/regional.hpp"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <thread>
#include <utility>

namespace tenure::gc {
namespace {

constexpr std::string_view evacuation = "G1 Evacuation Pause";
constexpr std::string_view nothing_to_reclaim =
    "G1 Compaction Pause (marking and mixed pauses freed too little)";
constexpr std::string_view cheapest = "Cheaper Than Young Pauses";
constexpr std::string_view many_stores = "Remembered Set";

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

RegionalCollector::RegionalCollector(const CollectorParts& parts)
    : parts_{parts}, pauses_{parts, *this}, marking_thread_{"tenure-mark", [this] {
                                                              work_beside_program();
                                                            }} {
  grant_nursery();
  grant_slots();
}

void RegionalCollector::work_beside_program() {
  const auto is_wanted = [&] { return is_wanted_for_a_pause(); };
  do {
    const std::scoped_lock turn{turn_};
    empty_remembered_set_if_full();
  } while (step(is_wanted) != OldCycle::Stage::done);
}

// A step of a marking makes way as soon as this holds.
bool RegionalCollector::is_wanted_for_a_pause() const {
  return turn_.queue_length() > 1 || has_many_slots();
}

// A program that stores and does not allocate would leave ever more for its next pause.
void RegionalCollector::note_remembered(std::size_t slots) {
  if (slots == 0 || parts_.plan.concurrent_workers == 0) return;
  slots_left_.fetch_sub(static_cast<std::ptrdiff_t>(slots), std::memory_order_relaxed);
  if (!has_many_slots()) return;
  const int programs_error = errno;
  marking_thread_.wake();
  errno = programs_error;
}

void RegionalCollector::empty_remembered_set_if_full() {
  if (has_many_slots()) collect_young(many_stores, marking_is_due(), parts_.plan.pause_goal / 2);
}

Reclaimed RegionalCollector::reclaim(Rung rung, const Need& need) {
  const Instant asked = Clock::now();
  const std::unique_lock turn = queue_for(turn_);
  const std::string_view why = need.why == cause::allocation_failure ? evacuation : need.why;
  // Another thread may have collected while this one waited for its turn.
  if (need.is_met()) return {rung, hurried_until_ > asked};
  if (rung == Rung::thorough) {
    collect_full(nothing_to_reclaim, true);
  } else if (need.why == cause::allocation_failure && full_is_cheaper()) {
    collect_full(cheapest, false);
    rung = Rung::old;
  } else if (rung == Rung::old && need.why != cause::allocation_failure) {
    collect_old_in_turns(why);
    return {rung, true};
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
// enough, for new ones. After a part of the goal, the thread goes on with a loan if it can get one.
void RegionalCollector::reclaim_old(const Need& need) {
  Instant deadline = Clock::now() + parts_.plan.pause_goal / 3;
  const auto is_late = [&] { return Clock::now() > deadline; };
  const auto has_borrowed = [&] {
    if (!is_late()) return false;
    deadline = Instant::max();
    if (!parts_.allowance.borrow()) return false;
    grant_nursery();
    return need.is_met();
  };
  const auto is_over = [&] { return need.is_met() || has_borrowed(); };
  for (bool is_fresh = false; !is_fresh && !is_over();) {
    is_fresh = !marking_ && !candidates_;
    if (is_fresh) collect_young(need.why, true);
    // Memory that the marking has freed does not count until it ends, and the budget hears of it.
    while (!hurry_marking(is_late)) {
      if (has_borrowed()) return;
    }
    grant_nursery();
    while (candidates_ && !is_over()) {
      const Instant start = Clock::now();
      collect_young(need.why, false);
      go_on_mixing(need.why, start);
    }
  }
}

// The same, when the heap has room. The caller does the work, and other threads go on and have
// their pauses in between.
void RegionalCollector::collect_old_in_turns(std::string_view why) {
  const auto is_wanted = [&] { return is_wanted_for_a_pause(); };
  const std::uint64_t begun_before = markings_begun_;
  for (;;) {
    empty_remembered_set_if_full();
    const bool is_fresh = markings_begun_ != begun_before;
    if (markings_begun_ > begun_before + 1 || (is_fresh && !marking_ && !candidates_)) break;
    if (marking_) {
      advance(is_wanted, why != cause::idle);
      make_way();
      continue;
    }
    const Instant start = Clock::now();
    collect_young(why, !is_fresh);
    make_way(Clock::now() - start);
  }
  grant_nursery();
}

void RegionalCollector::make_way(Duration at_least) {
  turn_.unlock();
  std::this_thread::sleep_for(at_least);
  turn_.lock();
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
    sample.roots = outcome.roots;
    sample.share_left_young = outcome.share_left_young;
    model_.learn(sample);
    if (model_.root_time() > parts_.plan.pause_goal) {
      cycle.event().missed_goal = {parts_.plan.pause_goal,
                                   std::chrono::duration_cast<Duration>(model_.root_time())};
    }
    snapshot = std::move(outcome.snapshot);
    drop_spent_candidates();
    grant_nursery();
    grant_slots();
    pauses_.checkpoints().pass(stopped, "after a young collection", marks);
  };
  pauses_.prepare_young(candidates_ && !starts_marking);
  cycle.pause(starts_marking ? "Pause Young (Concurrent Start)"
              : candidates_  ? "Pause Young (Mixed)"
                             : "Pause Young",
              collect);
  parts_.allowance.release_memory();
  cycle.finish();
  if (starts_marking) {
    ++markings_begun_;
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
  return candidates_->take(std::span{ranked}.first(count), parts_.workers,
                           parts_.plan.parallel_workers);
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

void RegionalCollector::grant_slots() {
  slots_left_.store(static_cast<std::ptrdiff_t>(model_.slots_for(parts_.plan.pause_goal)));
}

void RegionalCollector::collect_full(std::string_view why, bool is_thorough) {
  hurry_marking(never_stop);
  candidates_.reset();
  Cycle cycle{parts_.journal, Scope::full, "G1Full", why};
  const auto collect = [&](const WorldStopped& stopped) {
    pauses_.collect_full(stopped, cycle, is_thorough);
    taken_at_last_pause_ = parts_.spaces.taken_bytes();
    grant_nursery();
    grant_slots();
  };
  pauses_.prepare_full();
  cycle.pause("Pause Full", collect);
  parts_.allowance.release_memory();
  cycle.finish();
}

void RegionalCollector::advance(StopRequest should_stop, bool is_awaited) {
  marking_->step(should_stop, is_awaited);
  if (marking_->stage() != OldCycle::Stage::done) return;
  parts_.allowance.after_old(marking_->outcome());
  parts_.allowance.release_memory();
  candidates_ = std::move(marking_->candidates());
  marking_->report().finish();
  marking_.reset();
}

// Says whether it has ended.
bool RegionalCollector::hurry_marking(StopRequest should_stop) {
  if (!marking_) return true;
  do {
    advance(should_stop, true);
  } while (marking_ && !should_stop());
  hurried_until_ = Clock::now();
  return !marking_;
}

OldCycle::Stage RegionalCollector::step(StopRequest should_stop) {
  const std::scoped_lock turn{turn_};
  if (marking_) advance(should_stop);
  return marking_ ? marking_->stage() : OldCycle::Stage::done;
}

void RegionalCollector::start_marking(std::string_view why) {
  const std::scoped_lock turn{turn_};
  collect_young(why, !marking_);
}

void RegionalCollector::collect(Effort effort, std::string_view why) {
  const std::scoped_lock turn{turn_};
  if (effort != Effort::young) return collect_full(why, effort == Effort::trim);
  collect_young(why, marking_is_due());
}

void RegionalCollector::provoke(std::uint64_t count) {
  const std::scoped_lock turn{turn_};
  if (count % (8 * provocations_per_full) == 0) return collect_full(cause::forced, true);
  if (marking_ && parts_.plan.concurrent_workers == 0) advance(never_stop);
  collect_young(cause::forced, count % provocations_per_full == 0 && !marking_);
}

void RegionalCollector::stay_idle() {
  std::unique_lock turn{turn_};
  hurry_marking(never_stop);
  turn.release();
}

void RegionalCollector::forget_threads() {
  turn_.forget_others(true);
  marking_thread_.forget_thread();
}

void RegionalCollector::shade(std::span<const Overwrite> overwrites) {
  Marker::Feed feed = pauses_.marker().feed_from_this_thread();
  for (const Overwrite& overwrite : overwrites) feed.shade(StoredRef{overwrite.old}.object());
}

}  // namespace tenure::gc
