#include "collectors/concurrent/concurrent.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace tenure::gc {
namespace {

constexpr std::string_view allocation_rate = "Allocation Rate";
constexpr std::string_view allocation_stall = "Allocation Stall";

// Relocation needs no free page, but it is faster with a few.
std::size_t headroom_for(std::size_t ceiling, unsigned workers) {
  return std::min(round_down(ceiling / 64, small_page_bytes), (workers + 1) * 4 * small_page_bytes);
}

}  // namespace

ConcurrentCollector::ConcurrentCollector(const CollectorParts& parts)
    : heap_{parts.heap},
      most_workers_{std::max(parts.plan.concurrent_workers, 1U)},
      parts_{parts, *this},
      driver_{"tenure-collect", [this] {
                while (step(never_stop) != Stage::done) continue;
              }} {
  parts.spaces.set_headroom(headroom_for(heap_.ceiling(), most_workers_));
}

Reclaimed ConcurrentCollector::reclaim(Rung rung, const Need& need) {
  if (need.is_met()) return {rung};
  stalled_threads_.fetch_add(1);
  const std::uint64_t under_way = cycles_begun_.load();
  wait_for_progress([&] { return need.is_met() || has_ended(under_way, Kind::minor); });
  const auto await = [&](Kind kind) {
    const auto is_over = [&] { return need.is_met() || has_ended(under_way + 1, kind); };
    if (is_over()) return;
    request(kind, need.why == cause::allocation_failure ? allocation_stall : need.why);
    wait_for_progress(is_over);
  };
  if (rung != Rung::young && head_start_.load() != HeadStart::none) await(Kind::closing);
  await(rung == Rung::thorough ? Kind::thorough : rung == Rung::old ? Kind::major : kind_due());
  if (has_ended(under_way + 1, Kind::major)) rung = std::max(rung, Rung::old);
  stalled_threads_.fetch_sub(1);
  const std::scoped_lock lock{history_mutex_};
  history_.has_stalled = true;
  return {rung, true};
}

bool ConcurrentCollector::has_ended(std::uint64_t cycle, Kind kind) const {
  return last_ended_[static_cast<std::size_t>(kind)].load() >= cycle;
}

void ConcurrentCollector::keep_pace() {
  std::unique_lock lock{history_mutex_};
  const Instant now = Clock::now();
  const std::size_t taken = parts_.spaces.taken_bytes();
  const Seconds elapsed = now - std::exchange(history_.last_look, now);
  const std::size_t bytes = taken - std::exchange(history_.taken_at_last_look, taken);
  // Waiting says nothing of the program's rate.
  if (!std::exchange(history_.has_stalled, false)) {
    history_.bytes_per_second.add(static_cast<double>(bytes) / std::max(elapsed.count(), 1e-6));
  }
  if (history_.running || history_.wish) return;

  const Kind kind = kind_due();
  const PacingSample pacing = sample(kind);
  const bool nursery_is_full = pacing.new_bytes >= parts_.plan.nursery_bytes.value_or(SIZE_MAX);
  if (!nursery_is_full && !should_start_cycle(pacing)) return;
  lock.unlock();
  request(kind, allocation_rate);
}

ConcurrentCollector::Kind ConcurrentCollector::kind_due() const {
  Allowance& allowance = parts_.allowance;
  return gc::kind_due(
      {.head_start = head_start_.load(),
       .old_is_due = allowance.old_is_due(),
       .minors_pay = !allowance.full_is_cheaper(),
       .may_get_ahead = parts_.plan.concurrent_workers != 0 && !allowance.wants_exact_measure()});
}

PacingSample ConcurrentCollector::sample(Kind kind) {
  const std::size_t covered_bytes =
      saturating_subtract(heap_.used_bytes(), covers_old(kind) ? 0 : heap_.old_bytes());
  const Estimate& cost = history_.seconds_per_byte(kind);
  return {saturating_subtract(parts_.allowance.capacity(), heap_.used_bytes()),
          parts_.allowance.capacity(),
          parts_.spaces.taken_bytes() - history_.taken_at_last_start,
          history_.bytes_per_second.mean(),
          Seconds{cost.high() * static_cast<double>(covered_bytes)},
          most_workers_};
}

void ConcurrentCollector::request(Kind kind, std::string_view why) {
  {
    const std::scoped_lock lock{history_mutex_};
    if (!history_.wish || history_.wish->kind < kind) history_.wish = {kind, why};
    has_wish_.store(true);
  }
  if (parts_.plan.concurrent_workers != 0) driver_.wake();
}

void ConcurrentCollector::wait_for_progress(FunctionRef<bool()> has_progressed) {
  // The driver may yet turn out to have been refused its thread.
  while (driver_.is_started()) {
    if (progressed_.wait_until(has_progressed, std::chrono::milliseconds{50})) return;
  }
  while (!has_progressed()) step(never_stop);
}

ConcurrentCollector::Stage ConcurrentCollector::step(StopRequest should_stop) {
  const std::scoped_lock turn{turn_};
  if (!cycle_) {
    const std::optional<Wish> wish = pending_wish();
    if (!wish) return get_ahead(should_stop);
    begin(*wish);
  }
  advance(should_stop);
  return cycle_ ? cycle_->stage() : Stage::done;
}

// It makes way as soon as a cycle is wanted.
ConcurrentCollector::Stage ConcurrentCollector::get_ahead(StopRequest should_stop) {
  if (head_start_.load() != HeadStart::under_way) return Stage::done;
  const auto must_stop = [&] {
    return should_stop() || has_wish_.load(std::memory_order_relaxed) || turn_.queue_length() > 1;
  };
  parts_.head_start->concurrently("Concurrent Mark Ahead", [&] {
    if (parts_.marker.trace_ahead(parts_.healer, workers_, must_stop)) {
      head_start_.store(HeadStart::complete);
    }
  });
  return head_start_.load() == HeadStart::complete ? Stage::done : Stage::mark;
}

std::optional<ConcurrentCollector::Wish> ConcurrentCollector::pending_wish() {
  const std::scoped_lock lock{history_mutex_};
  return history_.wish;
}

void ConcurrentCollector::begin(const Wish& wish) {
  const Kind kind = kind_for(wish.kind, head_start_.load());
  wish_served_ = kind == Kind::closing ? kind : wish.kind;
  cycle_.emplace(parts_, kind, wish.why);
  began_ = Clock::now();
  cpu_ahead_ = cycle_->report().event().cpu.total();
  if (kind == Kind::opening) head_start_.store(HeadStart::under_way);
  if (kind == Kind::closing) head_start_.store(HeadStart::none);

  const std::scoped_lock lock{history_mutex_};
  if (history_.wish && history_.wish->kind <= wish_served_) history_.wish.reset();
  has_wish_.store(history_.wish.has_value());
  workers_ = parts_.plan.adapts_workers ? workers_for_cycle(sample(kind)) : most_workers_;
  history_.running = kind;
  history_.taken_at_last_start = parts_.spaces.taken_bytes();
  cycles_begun_.fetch_add(1);
}

void ConcurrentCollector::advance(StopRequest should_stop) {
  const auto is_stalled = [&] { return stalled_threads_.load() != 0; };
  const auto on_page_freed = [&] {
    if (is_stalled()) progressed_.notify();
  };
  const unsigned workers = is_stalled() ? most_workers_ : workers_;
  cycle_->step(
      {workers, parts_.allowance.oldest_age(most_workers_ + 1), {is_stalled, on_page_freed}},
      [&] { return should_stop() || (is_stalled() && workers < most_workers_); });
  if (cycle_->stage() == Stage::done) end();
}

void ConcurrentCollector::end() {
  // On a busy CPU a cycle takes longer than its work.
  const Duration cost =
      std::max(cycle_->report().event().cpu.total() - cpu_ahead_, Clock::now() - began_);
  const double seconds_per_byte =
      Seconds{cost}.count() / static_cast<double>(cycle_->covered_bytes() + MiB);
  const Kind kind = cycle_->kind();
  if (!covers_old(kind)) {
    parts_.allowance.after_young(
        {cost, cycle_->report().event().work.promoted_bytes, cycle_->died_bytes()});
  } else {
    // Read first, so that what a thread takes between the two readings does not count as kept.
    const std::size_t used_bytes = heap_.used_bytes();
    const std::size_t new_bytes = parts_.spaces.taken_bytes() - history_.taken_at_last_start;
    parts_.allowance.after_old({cost + cpu_ahead_, cost + cpu_ahead_, parts_.marker.live(),
                                saturating_subtract(used_bytes, new_bytes), kind != Kind::closing});
  }
  parts_.allowance.release_memory();
  cycle_->report().finish();
  cycle_.reset();

  const std::scoped_lock lock{history_mutex_};
  history_.seconds_per_byte(kind).add(seconds_per_byte);
  history_.running.reset();
  for (std::size_t lesser = 0; lesser <= static_cast<std::size_t>(wish_served_); ++lesser) {
    last_ended_[lesser].store(cycles_begun_.load());
  }
  progressed_.notify();
  const bool has_more = history_.wish || head_start_.load() == HeadStart::under_way;
  if (has_more && parts_.plan.concurrent_workers != 0) driver_.wake();
}

void ConcurrentCollector::finish_cycle() {
  while (cycle_) advance(never_stop);
}

// A head start may have to be closed first.
void ConcurrentCollector::run(const Wish& wish) {
  do {
    begin(wish);
    finish_cycle();
  } while (wish_served_ != wish.kind);
}

// The caller would only wait, so it does the work.
void ConcurrentCollector::collect(Effort effort, std::string_view why) {
  const std::scoped_lock turn{turn_};
  finish_cycle();
  run({effort == Effort::young  ? Kind::minor
       : effort == Effort::full ? Kind::major
                                : Kind::thorough,
       why});
}

void ConcurrentCollector::provoke(std::uint64_t count) {
  // Every other major cycle has a head start.
  const std::uint64_t place = count % (2 * provocations_per_full);
  request(place == provocations_per_full       ? Kind::major
          : place == provocations_per_full + 1 ? Kind::opening
          : place == 0                         ? Kind::closing
                                               : Kind::minor,
          cause::forced);
  // Taking a step here keeps the program from running far ahead of the cycles.
  step(never_stop);
}

void ConcurrentCollector::stay_idle() {
  std::unique_lock turn{turn_};
  finish_cycle();
  // A cycle that the pacer has only asked for counts as under way.
  if (const std::optional<Wish> wish = pending_wish()) run(*wish);
  if (head_start_.load() != HeadStart::none) run({Kind::closing, allocation_rate});
  turn.release();
}

void ConcurrentCollector::forget_threads() {
  turn_.forget_others(true);
  history_mutex_.forget_holder();
  history_.wish.reset();  // No driver would take it up.
  has_wish_.store(false);
  stalled_threads_.store(0);
  driver_.forget_thread();
}

void ConcurrentCollector::shade(std::span<const Overwrite> overwrites) {
  Marker::Feed feed = parts_.marker.feed_from_this_thread();
  for (const Overwrite& overwrite : overwrites) feed.shade(locate(StoredRef{overwrite.old}));
}

}  // namespace tenure::gc
