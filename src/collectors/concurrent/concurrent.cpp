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

ConcurrentCollector::ConcurrentCollector(Runtime& runtime)
    : runtime_{runtime},
      heap_{runtime.heap()},
      most_workers_{std::max(runtime.plan().concurrent_workers, 1U)},
      sizer_{runtime},
      parts_{runtime},
      driver_{"tenure-collect", [this] {
                while (step(never_stop) != Stage::done) continue;
              }} {
  runtime.spaces().set_headroom(headroom_for(heap_.ceiling(), most_workers_));
  allow_next_step();
}

bool ConcurrentCollector::make_room(Shortage& shortage) {
  shortage.request.is_entitled = true;
  if (!shortage.request.hit_allowance) return stall(shortage);
  // Threads queue behind a stalled one, or they would take whatever is freed for it.
  if (stalled_.queue_length() != 0) {
    const Instant start = Clock::now();
    { const std::scoped_lock in_line{stalled_}; }
    end_stall(shortage.request, start);
  }
  pace();
  return true;
}

void ConcurrentCollector::allow_next_step() {
  const std::size_t step = pacing_step(sizer_.capacity());
  runtime_.spaces().set_allowance(std::min(step, runtime_.plan().nursery_bytes.value_or(step)));
}

void ConcurrentCollector::pace() {
  sizer_.follow_ceiling();
  std::unique_lock lock{history_turn_};
  if (runtime_.spaces().has_allowance()) return;
  const Instant now = Clock::now();
  const std::size_t taken = runtime_.spaces().taken_bytes();
  const Seconds elapsed = now - std::exchange(history_.last_look, now);
  const std::size_t bytes = taken - std::exchange(history_.taken_at_last_look, taken);
  // Waiting says nothing of the program's rate.
  if (!std::exchange(history_.has_stalled, false)) {
    history_.bytes_per_second.add(static_cast<double>(bytes) / std::max(elapsed.count(), 1e-6));
  }
  allow_next_step();
  if (history_.running || history_.wish) return;

  const Kind kind = kind_due();
  const PacingSample pacing = sample(kind);
  const bool nursery_is_full = pacing.new_bytes >= runtime_.plan().nursery_bytes.value_or(SIZE_MAX);
  if (!nursery_is_full && !should_start_cycle(pacing)) return;
  lock.unlock();
  request(kind, allocation_rate);
}

ConcurrentCollector::Kind ConcurrentCollector::kind_due() const {
  const OldTrigger::Sample now = sizer_.old_sample();
  const bool is_due =
      history_.trigger.is_due(now) ||
      is_last_chance_for_major(sample(Kind::major), now.old_bytes, history_.trigger.growth(now));
  return is_due ? Kind::major : Kind::minor;
}

PacingSample ConcurrentCollector::sample(Kind kind) const {
  const bool is_minor = kind == Kind::minor;
  const std::size_t covered_bytes =
      saturating_subtract(heap_.used_bytes(), is_minor ? heap_.old_bytes() : 0);
  const Estimate& cost =
      is_minor ? history_.minor_seconds_per_byte : history_.major_seconds_per_byte;
  return {saturating_subtract(sizer_.capacity(), heap_.used_bytes()),
          sizer_.capacity(),
          runtime_.spaces().taken_bytes() - history_.taken_at_last_start,
          history_.bytes_per_second.mean(),
          Seconds{cost.high() * static_cast<double>(covered_bytes)},
          most_workers_};
}

void ConcurrentCollector::request(Kind kind, std::string_view why) {
  {
    const std::scoped_lock lock{history_turn_};
    if (!history_.wish || history_.wish->kind < kind) history_.wish = {kind, why};
  }
  if (runtime_.plan().concurrent_workers != 0) driver_.wake();
}

bool ConcurrentCollector::stall(Shortage& shortage) {
  const Instant start = Clock::now();
  if (shortage.first_cycle == 0) shortage.first_cycle = cycles_begun_.load() + 1;
  const bool has_queued = stalled_.queue_length() != 0;
  const std::scoped_lock in_line{stalled_};

  // Free memory is no use if a large object has already found no addresses in it.
  const bool is_unchanged = shortage.taken_at_last_try == runtime_.spaces().taken_bytes() &&
                            shortage.cycles_at_last_try == cycles_ended_.load();
  bool may_retry = has_room_for(shortage.request) && !is_unchanged;
  const bool waits = !may_retry && may_wait(shortage, is_unchanged);
  if (waits) may_retry = wait_for_room(shortage);

  shortage.taken_at_last_try = runtime_.spaces().taken_bytes();
  shortage.cycles_at_last_try = cycles_ended_.load();
  if (waits || has_queued) end_stall(shortage.request, start);
  return may_retry;
}

bool ConcurrentCollector::has_room_for(const Request& request) const {
  const Spaces& spaces = runtime_.spaces();
  return heap_.free_bytes() >= spaces.page_bytes(request) + spaces.headroom();
}

// A request fails only after a thorough cycle that began later than its shortage did.
bool ConcurrentCollector::has_had_last_resort(const Shortage& shortage) const {
  return last_thorough_.load() >= shortage.first_cycle;
}

bool ConcurrentCollector::may_wait(Shortage& shortage, bool is_unchanged) {
  if (!has_had_last_resort(shortage)) return true;
  shortage.first_cycle = cycles_begun_.load() + 1;  // Other threads took what that one freed.
  // A cycle frees nothing that was allocated after it began.
  const bool saw_everything = taken_before_thorough_.load() == runtime_.spaces().taken_bytes();
  return !(is_unchanged && saw_everything) && shortage.spend_last_resort();
}

// Returns false if the heap is exhausted.
bool ConcurrentCollector::wait_for_room(const Shortage& shortage) {
  runtime_.spaces().set_allowance(0);
  const auto is_exhausted = [&] {
    return sizer_.is_exhausted(shortage.request, kept_by_thorough_.load());
  };
  const bool has_had_a_cycle =
      cycles_ended_.load() >= shortage.first_cycle || shortage.last_resorts != 0;
  std::unique_lock lock{history_turn_};
  // With so little left by the last thorough cycle, lesser ones would go on for ever.
  const Kind kind = has_had_a_cycle || is_exhausted() ? Kind::thorough : kind_due();
  const bool asks = !history_.running || (has_had_a_cycle && history_.running != kind);
  const std::uint64_t ended = cycles_ended_.load();
  lock.unlock();

  if (asks) request(kind, allocation_stall);
  const bool had_room = has_room_for(shortage.request);
  wait_for_progress([&] {
    return cycles_ended_.load() != ended || (!had_room && has_room_for(shortage.request));
  });
  return !has_had_last_resort(shortage) || !is_exhausted();
}

void ConcurrentCollector::end_stall(const Request& request, Instant start) {
  runtime_.report_stall(request, start);
  const std::scoped_lock lock{history_turn_};
  history_.has_stalled = true;
}

void ConcurrentCollector::wait_for_progress(FunctionRef<bool()> has_progressed) {
  // The driver may yet turn out to have been refused its thread.
  while (driver_.is_started()) {
    if (progressed_.wait_until(has_progressed, std::chrono::milliseconds{50})) return;
  }
  while (!has_progressed() && step(never_stop) != Stage::done) continue;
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
  cycle_.emplace(runtime_, parts_, wish.kind, wish.why);
  const std::scoped_lock lock{history_turn_};
  if (history_.wish && history_.wish->kind <= wish.kind) history_.wish.reset();
  workers_ = runtime_.plan().adapts_workers ? workers_for_cycle(sample(wish.kind)) : most_workers_;
  history_.running = wish.kind;
  history_.taken_at_last_start = runtime_.spaces().taken_bytes();
  cycles_begun_.fetch_add(1);
}

void ConcurrentCollector::advance(StopRequest should_stop) {
  const auto is_stalled = [&] { return stalled_.queue_length() != 0; };
  const auto on_page_freed = [&] {
    if (is_stalled()) progressed_.notify();
  };
  const unsigned workers = is_stalled() ? most_workers_ : workers_;
  cycle_->step({workers, sizer_.oldest_age(most_workers_ + 1), {is_stalled, on_page_freed}},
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
  sizer_.resize(cost);
  sizer_.fit(std::exchange(fit_, Effort::young));
  sizer_.release_memory();
  cycle_->report().finish();
  cycle_.reset();

  const std::scoped_lock lock{history_turn_};
  if (kind == Kind::minor) {
    history_.minor_seconds_per_byte.add(seconds_per_byte);
    history_.trigger.after_young(cost, sizer_.old_sample());
  } else {
    history_.major_seconds_per_byte.add(seconds_per_byte);
    history_.trigger.after_old(cost, heap_.old_bytes());
  }
  history_.running.reset();
  if (kind == Kind::thorough) {
    // Read first, so that what a thread takes between the two readings does not count as kept.
    const std::size_t used_bytes = heap_.used_bytes();
    const std::size_t new_bytes = runtime_.spaces().taken_bytes() - history_.taken_at_last_start;
    kept_by_thorough_.store(saturating_subtract(used_bytes, new_bytes));
    taken_before_thorough_.store(history_.taken_at_last_start);
    last_thorough_.store(cycles_begun_.load());
  }
  cycles_ended_.fetch_add(1);
  progressed_.notify();
  if (history_.wish && runtime_.plan().concurrent_workers != 0) driver_.wake();
}

void ConcurrentCollector::finish_cycle() {
  while (cycle_) advance(never_stop);
}

// The caller would only wait, so it does the work.
void ConcurrentCollector::collect(Effort effort, std::string_view why) {
  const std::scoped_lock turn{turn_};
  finish_cycle();
  fit_ = effort;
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

void ConcurrentCollector::when_idle(FunctionRef<void()> body) {
  const std::scoped_lock turn{turn_};
  finish_cycle();
  // A cycle that the pacer has only asked for counts as under way.
  if (const std::optional<Wish> wish = pending_wish()) begin(*wish);
  finish_cycle();
  body();
}

void ConcurrentCollector::forget_threads() {
  turn_.forget_others(true);
  history_turn_.forget_others(false);
  stalled_.forget_others(false);
  sizer_.forget_threads();
  driver_.forget_thread();
}

void ConcurrentCollector::shade(std::span<const Overwrite> overwrites) {
  Marker::Feed feed{parts_.marker};
  for (const Overwrite& overwrite : overwrites) feed.shade(locate(StoredRef{overwrite.old}));
}

}  // namespace tenure::gc
