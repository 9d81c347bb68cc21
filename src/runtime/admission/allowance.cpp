#include "runtime/admission/allowance.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/delay.hpp"

namespace tenure::gc {
namespace {

// With less of the heap free than this, a program would do little but collect.
constexpr double least_free_share = 0.03;

constexpr std::size_t container_step_bytes = 4 * MiB;

// Giving this back takes under a millisecond.
constexpr std::size_t most_released_in_passing = 8 * MiB;

HeapBudget::OldStyle old_style_of(CollectorKind collector) {
  using enum HeapBudget::OldStyle;
  switch (collector) {
    case CollectorKind::regional: return beside_young;
    case CollectorKind::concurrent: return alone;
    case CollectorKind::conservative: return only;
    default: return paused;
  }
}

HeapBudget::Terms terms_of(const Plan& plan) {
  return {.min_bytes = plan.min_heap_bytes,
          .max_bytes = plan.max_heap_bytes,
          .nursery_bytes = plan.nursery_bytes,
          .old_style = old_style_of(plan.collector),
          .favours_throughput = plan.given.goal == Goal::throughput,
          .longest_pause = plan.collector == CollectorKind::regional
                               ? Seconds{plan.pause_goal} * aimed_share_of_goal
                               : Seconds::max()};
}

}  // namespace

Allowance::Allowance(const Plan& plan, PageHeap& heap, Spaces& spaces, const World& world)
    : plan_{plan},
      heap_{heap},
      spaces_{spaces},
      world_{world},
      is_paced_{plan.collector == CollectorKind::concurrent ||
                plan.collector == CollectorKind::conservative},
      ceiling_{plan},
      budget_{terms_of(plan)} {
  heap_.set_ceiling(plan.max_heap_bytes);
  follow_budget();
  allow_next_step();
}

HeapBudget::Moment Allowance::now() const {
  return {Clock::now() - created_, spaces_.taken_bytes(), heap_.used_bytes(), heap_.old_bytes(),
          world_.size()};
}

// Opening a page for its gaps takes its vacant memory too, so gaps are no room past the capacity.
std::size_t Allowance::room() const {
  return saturating_subtract(capacity() + spaces_.gap_bytes(Generation::young), heap_.used_bytes());
}

// Copies free more than they take, so they may overdraw the capacity a little. They fill whole
// pages, and the last of those only in part.
std::size_t Allowance::room_for_copies() const {
  const std::size_t within = saturating_subtract(capacity(), heap_.used_bytes());
  return saturating_subtract(std::min(std::max(within, capacity() / 16), heap_.free_bytes()),
                             small_page_bytes);
}

Age Allowance::oldest_age(unsigned workers) const {
  const std::size_t affordable = capacity() / (32 * small_page_bytes * workers);
  return static_cast<Age>(std::clamp<std::size_t>(affordable, 1, old_age - 1));
}

bool Allowance::is_cramped() const {
  const std::size_t after_old = saturating_subtract(capacity(), kept_bytes_.load());
  return room() < std::min(capacity() / 16, after_old / 2);
}

bool Allowance::is_exhausted(const Request& request) const {
  const std::size_t free_bytes = saturating_subtract(heap_.ceiling(), kept_bytes_.load());
  if (request.space == Space::large && free_bytes < spaces_.page_bytes(request)) return true;
  return free_bytes + spaces_.gap_bytes(Generation::young) + spaces_.gap_bytes(Generation::old) <
         scale(heap_.ceiling(), least_free_share);
}

bool Allowance::could_shrink() const {
  return heap_.committed_bytes() > plan_.min_heap_bytes + huge_page_bytes;
}

bool Allowance::old_is_due() {
  const std::scoped_lock lock{mutex_};
  return budget_.old_is_due(now());
}

bool Allowance::full_is_cheaper() {
  const std::scoped_lock lock{mutex_};
  return budget_.full_is_cheaper();
}

bool Allowance::wants_exact_measure() {
  const std::scoped_lock lock{mutex_};
  return budget_.wants_exact_measure();
}

void Allowance::after_young(const HeapBudget::YoungOutcome& outcome) {
  const std::scoped_lock lock{mutex_};
  budget_.after_young(outcome, now());
  follow_budget();
}

void Allowance::after_old(const HeapBudget::OldOutcome& outcome) {
  const std::scoped_lock lock{mutex_};
  live_bytes_.store(outcome.live.bytes);
  live_bytes_with_slots_.store(outcome.live.bytes_with_slots);
  budget_.after_old(outcome, now());
  if (trimmings_.load() != 0) budget_.forget_peak();
  follow_budget();
}

bool Allowance::borrow() {
  const std::scoped_lock lock{mutex_};
  const bool is_lent = budget_.lend(now());
  follow_budget();
  return is_lent;
}

void Allowance::forget_peak() {
  const std::scoped_lock lock{mutex_};
  budget_.forget_peak();
  follow_budget();
  allow_next_step();
}

void Allowance::follow_budget() {
  const std::size_t lost = saturating_subtract(capacity(), budget_.capacity());
  granted_up_to_.store(saturating_subtract(granted_up_to_.load(), lost));
  capacity_.store(budget_.capacity(), std::memory_order_relaxed);
  kept_bytes_.store(budget_.kept_bytes());
}

void Allowance::follow_ceiling() {
  if (!plan_.follows_memory_limit) return;
  const std::size_t bytes = ceiling_.current(heap_.committed_bytes());
  {
    const std::scoped_lock lock{mutex_};
    hosts_ceiling_ = bytes;
    set_ceiling();
  }
  const Delay::Part part{DelayCause::uncommit};
  heap_.uncommit_down_to(round_up(heap_.ceiling(), huge_page_bytes));
}

void Allowance::set_ceiling() {
  heap_.set_ceiling(std::min(hosts_ceiling_, programs_ceiling_));
  budget_.set_max_bytes(heap_.ceiling());
  follow_budget();
}

void Allowance::limit_to(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  programs_ceiling_ = bytes;
  set_ceiling();
}

bool Allowance::expand(std::size_t bytes) {
  const std::scoped_lock lock{mutex_};
  if (bytes > saturating_subtract(heap_.ceiling(), capacity())) return false;
  budget_.set_min_bytes(capacity() + bytes);
  follow_budget();
  return true;
}

std::size_t Allowance::worth_keeping() const {
  return round_up(capacity() + capacity() / 16, huge_page_bytes) + huge_page_bytes;
}

void Allowance::release_memory() {
  // A thread that is reading the limits does the same, and may be slow.
  if (const std::unique_lock reading{ceiling_mutex_, std::try_to_lock}) follow_ceiling();
  if (trimmings_.load() != 0) return;
  const bool is_much = heap_.committed_bytes() > worth_keeping() + most_released_in_passing;
  if (is_much && plan_.starts_threads() && releaser_.wake()) return;
  release_all_memory();
}

void Allowance::release_all_memory() {
  const Delay::Part part{DelayCause::uncommit};
  heap_.uncommit_down_to(trimmings_.load() != 0 ? 0 : worth_keeping());
}

void Allowance::grant_nursery(HeapBudget::CopyForecast copies, std::size_t most_bytes) {
  const std::scoped_lock lock{mutex_};
  // With no page free, objects go in the gaps of old ones, and must not cost a pause each.
  const std::size_t free_bytes = std::max(room(), 2 * small_page_bytes);
  granted_up_to_.store(spaces_.taken_bytes() +
                       std::min(budget_.nursery_within(free_bytes, copies), most_bytes));
  allow_next_step();
}

std::size_t Allowance::left() const {
  if (!is_paced_) return saturating_subtract(granted_up_to_.load(), spaces_.taken_bytes());
  // At the ceiling, it is the heap that refuses, and only once the gaps are used up too.
  return capacity() == heap_.ceiling() ? SIZE_MAX : room();
}

void Allowance::allow_next_step() {
  const std::size_t step =
      is_paced_ ? std::min(pacing_step(capacity()), plan_.nursery_bytes.value_or(SIZE_MAX))
      : plan_.follows_memory_limit ? container_step_bytes
                                   : SIZE_MAX;
  spaces_.set_allowance(std::min(left(), step));
}

Allowance::Step Allowance::take_step() {
  const std::scoped_lock reading{ceiling_mutex_};
  if (spaces_.has_allowance()) return Step::unspent;
  follow_ceiling();
  const std::scoped_lock lock{mutex_};
  allow_next_step();
  return spaces_.has_allowance() ? Step::taken : Step::none;
}

void Allowance::before_large_object() {
  const std::scoped_lock reading{ceiling_mutex_};
  follow_ceiling();
}

void Allowance::withhold() {
  const std::scoped_lock lock{mutex_};
  spaces_.set_allowance(0);
}

void Allowance::forget_threads() {
  ceiling_mutex_.forget_holder();
  mutex_.forget_holder();
  trimmings_.store(0);
  releaser_.forget_thread();
}

}  // namespace tenure::gc
