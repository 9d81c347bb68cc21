#include "collectors/sizer.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace tenure::gc {
namespace {

// With less of the heap free than this, a program would do little but collect.
constexpr double least_free_share = 0.03;

constexpr std::size_t container_step_bytes = 4 * MiB;

}  // namespace

Sizer::Sizer(Runtime& runtime)
    : runtime_{runtime}, heap_{runtime.heap()}, ceiling_{runtime.plan()} {
  set_capacity(0);
}

std::size_t Sizer::room() const {
  return saturating_subtract(capacity(), heap_.used_bytes()) +
         runtime_.spaces().gap_bytes(Generation::young);
}

OldTrigger::Sample Sizer::old_sample() const {
  return {capacity(), heap_.old_bytes(), capacity() < heap_.ceiling()};
}

Age Sizer::oldest_age(unsigned workers) const {
  const std::size_t affordable = capacity() / (32 * small_page_bytes * workers);
  return static_cast<Age>(std::clamp<std::size_t>(affordable, 1, old_age - 1));
}

bool Sizer::has_been_idle() const {
  return capacity() > std::max(runtime_.plan().min_heap_bytes, fitted_capacity(0)) &&
         Clock::now() - last_resized_ > runtime_.plan().uncommit_delay;
}

bool Sizer::is_exhausted(const Request& request, std::size_t used_bytes) const {
  const Spaces& spaces = runtime_.spaces();
  const std::size_t free_bytes = saturating_subtract(heap_.ceiling(), used_bytes);
  if (request.space == Space::large && free_bytes < spaces.page_bytes(request)) return true;
  return free_bytes + spaces.gap_bytes(Generation::young) + spaces.gap_bytes(Generation::old) <
         scale(heap_.ceiling(), least_free_share);
}

void Sizer::set_capacity(std::size_t bytes) {
  // A nursery of a given size must fit beside what is live.
  const std::size_t for_nursery =
      heap_.used_bytes() + 2 * runtime_.plan().nursery_bytes.value_or(0);
  const std::size_t wanted = std::max({bytes, runtime_.plan().min_heap_bytes, for_nursery});
  capacity_.store(std::min(wanted, heap_.ceiling()), std::memory_order_relaxed);
}

void Sizer::resize(Duration cost) {
  const Instant now = Clock::now();
  collecting_seconds_.add(Seconds{cost}.count());
  elapsed_seconds_.add(Seconds{now - std::exchange(last_resized_, now)}.count());
  const std::scoped_lock turn{turn_};
  set_capacity(next_capacity(
      {capacity(), heap_.used_bytes(), collecting_seconds_.mean() / elapsed_seconds_.mean()}));
}

void Sizer::fit(Effort effort) {
  if (effort == Effort::young) return;
  is_trimming_ = effort == Effort::trim;
  const std::scoped_lock turn{turn_};
  set_capacity(std::min(capacity(), fitted_capacity(heap_.used_bytes())));
}

void Sizer::release_memory() {
  follow_ceiling();
  const bool is_trimming = std::exchange(is_trimming_, false);
  heap_.uncommit_down_to(is_trimming ? 0 : round_up(capacity(), huge_page_bytes) + huge_page_bytes);
}

void Sizer::grant(std::size_t bytes) {
  const std::scoped_lock turn{turn_};
  granted_up_to_ = runtime_.spaces().taken_bytes() + std::max<std::size_t>(bytes, 1);
  allow_next_step();
}

void Sizer::allow_next_step() {
  const std::size_t left = saturating_subtract(granted_up_to_, runtime_.spaces().taken_bytes());
  runtime_.spaces().set_allowance(
      runtime_.plan().follows_memory_limit ? std::min(left, container_step_bytes) : left);
}

bool Sizer::extend_grant() {
  const std::scoped_lock turn{turn_};
  if (runtime_.spaces().has_allowance()) return true;
  read_ceiling();
  allow_next_step();
  return runtime_.spaces().has_allowance();
}

void Sizer::follow_ceiling() {
  const std::scoped_lock turn{turn_};
  read_ceiling();
}

void Sizer::read_ceiling() {
  if (!runtime_.plan().follows_memory_limit) return;
  const std::size_t before = capacity();
  heap_.set_ceiling(ceiling_.current(heap_.committed_bytes()));
  set_capacity(before);
  granted_up_to_ = saturating_subtract(granted_up_to_, saturating_subtract(before, capacity()));
  heap_.uncommit_down_to(round_up(heap_.ceiling(), huge_page_bytes));
}

}  // namespace tenure::gc
