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
  if (!need.is_met()) {
    const Kind kind = rung == Rung::thorough ? Kind::thorough
                      : rung == Rung::old    ? Kind::major
                                             : kind_due();
    if (!has_ended(under_way + 1, kind)) {
      request(kind, need.why == cause::allocation_failure ? allocation_stall : need.why);
    }
    wait_for_progress([&] { return need.is_met() || has_ended(under_way + 1, kind); });
    if (has_ended(under_way + 1, Kind::major)) rung = std::max(rung, Rung::old);
  }
  stalled_threads_.fetch_sub(1);
  const std::scoped_lock lock{history_turn_};
  history_.has_stalled = true;
  return {rung, true};
}

bool ConcurrentCollector::has_ended(std::uint64_t cycle, Kind kind) const {
  return last_ended_[static_cast<std::size_t>(kind)].load() >= cycle;
}

void ConcurrentCollector::keep_pace() {
  std::unique_lock lock{history_turn_};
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
  return parts_.allowance.old_is_due() ? Kind::major : Kind::minor;
}

PacingSample ConcurrentCollector::sample(Kind kind) const {
  const bool is_minor = kind == Kind::minor;
  const std::size_t covered_bytes =
      saturating_subtract(heap_.used_bytes(), is_minor ? heap_.old_bytes() : 0);
  const Estimate& cost =
      is_minor ? history_.minor_seconds_per_byte : history_.major_seconds_per_byte;
  return {saturating_subtract(parts_.allowance.capacity(), heap_.used_bytes()),
          parts_.allowance.capacity(),
          parts_.spaces.taken_bytes() - history_.taken_at_last_start,
          history_.bytes_per_second.mean(),
          Seconds{cost.high() * static_cast<double>(covered_bytes)},
          most_workers_};
}

void ConcurrentCollector::request(Kind kind, std::string_view why) {
  {
    const std::scoped_lock lock{history_turn_};
    if (!history_.wish || history_.wish->kind < kind) history_.wish = {kind, why};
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
    if (!wish) return Stage::done;
    begin(*wish);
  }
  advance(should_stop);
  return cycle_ ? cycle_->stage() : Stage::done;
}

std::optional<ConcurrentCollector::Wish> ConcurrentCollector::pending_wish() {
  const std::scoped_lock lock{history_turn_};
  return history_.wish;
}

void ConcurrentCollector::begin(const Wish& wish) {
  cycle_.emplace(parts_, wish.kind, wish.why);
  const std::scoped_lock lock{history_turn_};
  if (history_.wish && history_.wish->kind <= wish.kind) history_.wish.reset();
  workers_ = parts_.plan.adapts_workers ? workers_for_cycle(sample(wish.kind)) : most_workers_;
  history_.running = wish.kind;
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
  const CpuTime& cpu = cycle_->report().event().cpu;
  // On a busy CPU a cycle takes longer than its work.
  const Duration cost =
      std::max(cpu.user + cpu.system, Clock::now() - cycle_->report().event().start);
  const double seconds_per_byte =
      Seconds{cost}.count() / static_cast<double>(cycle_->covered_bytes() + MiB);
  const Kind kind = cycle_->kind();
  if (kind == Kind::minor) {
    parts_.allowance.after_young({cost, cycle_->report().event().work.promoted_bytes});
  } else {
    // Read first, so that what a thread takes between the two readings does not count as kept.
    const std::size_t used_bytes = heap_.used_bytes();
    const std::size_t new_bytes = parts_.spaces.taken_bytes() - history_.taken_at_last_start;
    parts_.allowance.after_old(
        {cost, cost, parts_.marker.live(), saturating_subtract(used_bytes, new_bytes)});
  }
  parts_.allowance.release_memory();
  cycle_->report().finish();
  cycle_.reset();

  const std::scoped_lock lock{history_turn_};
  (kind == Kind::minor ? history_.minor_seconds_per_byte : history_.major_seconds_per_byte)
      .add(seconds_per_byte);
  history_.running.reset();
  for (std::size_t lesser = 0; lesser <= static_cast<std::size_t>(kind); ++lesser) {
    last_ended_[lesser].store(cycles_begun_.load());
  }
  progressed_.notify();
  if (history_.wish && parts_.plan.concurrent_workers != 0) driver_.wake();
}

void ConcurrentCollector::finish_cycle() {
  while (cycle_) advance(never_stop);
}

// The caller would only wait, so it does the work.
void ConcurrentCollector::collect(Effort effort, std::string_view why) {
  const std::scoped_lock turn{turn_};
  finish_cycle();
  begin({effort == Effort::young  ? Kind::minor
         : effort == Effort::full ? Kind::major
                                  : Kind::thorough,
         why});
  finish_cycle();
}

void ConcurrentCollector::provoke(std::uint64_t count) {
  request(count % provocations_per_full == 0 ? Kind::major : Kind::minor, cause::forced);
  // Taking a step here keeps the program from running far ahead of the cycles.
  step(never_stop);
}

void ConcurrentCollector::stay_idle() {
  std::unique_lock turn{turn_};
  finish_cycle();
  // A cycle that the pacer has only asked for counts as under way.
  if (const std::optional<Wish> wish = pending_wish()) begin(*wish);
  finish_cycle();
  turn.release();
}

void ConcurrentCollector::forget_threads() {
  turn_.forget_others(true);
  history_turn_.forget_others(false);
  history_.wish.reset();  // No driver would take it up.
  stalled_threads_.store(0);
  driver_.forget_thread();
}

void ConcurrentCollector::shade(std::span<const Overwrite> overwrites) {
  Marker::Feed feed{parts_.marker};
  for (const Overwrite& overwrite : overwrites) feed.shade(locate(StoredRef{overwrite.old}));
}

}  // namespace tenure::gc
