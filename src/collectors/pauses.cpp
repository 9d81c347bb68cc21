#include "collectors/pauses.hpp"

#include <algorithm>

#include "tracing/verifier.hpp"

namespace tenure::gc {
namespace {

using Role = PageState::Role;

// Waking a worker takes about as long as tracing a few thousand objects.
constexpr std::size_t objects_per_worker = 8192;

// Room is kept for copying this share of the nursery even when none is expected.
constexpr double least_copied_share = 1.0 / 32;

std::size_t new_bytes(std::span<Page* const> young) {
  std::size_t bytes = 0;
  for (const Page* page : young) bytes += page->age == 0 ? page->live_bytes : 0;
  return bytes;
}

}  // namespace

Pauses::Pauses(Runtime& runtime)
    : runtime_{runtime},
      heap_{runtime.heap()},
      sizer_{runtime},
      marker_{runtime},
      evacuator_{runtime},
      compactor_{runtime, marker_} {}

unsigned Pauses::workers_for(std::size_t objects) const {
  const Plan& plan = runtime_.plan();
  if (!plan.adapts_workers) return plan.parallel_workers;
  return static_cast<unsigned>(
      std::clamp<std::size_t>(objects / objects_per_worker, 1, plan.parallel_workers));
}

// Returns the old pages whose gaps were in use.
List<Page*> Pauses::stop_allocation(const WorldStopped& stopped) {
  stopped.flush_logs();
  stopped.retire_areas();
  return runtime_.spaces().close_all();
}

// Copies fill whole pages, and the last of them only in part.
std::size_t Pauses::room_for_copies() const {
  return saturating_subtract(heap_.free_bytes(), small_page_bytes);
}

// Copies what is worth copying, the sparsest pages first, for as long as there is room.
List<Condemned> Pauses::condemn(std::span<Page* const> old_pages) const {
  List<Condemned> condemned;
  std::size_t room = room_for_copies();
  for (Page* page : old_pages) {
    condemned.push_back({page, Role::copying, old_age});
    room = saturating_subtract(room, page->live_bytes);
  }
  List<Page*> young = heap_.pages(Generation::young);
  const std::size_t nursery = new_bytes(young);
  const auto measured = std::partition(young.begin(), young.end(),
                                       [](const Page* page) { return page->garbage_bytes() == 0; });
  std::ranges::sort(measured, young.end(), std::greater{}, &Page::live_bytes);
  std::for_each(young.rbegin(), young.rend(), [&](Page* page) {
    const std::size_t bytes = tenuring_.expected_live_bytes(*page, nursery);
    if (tenuring_.is_worth_copying(*page) && bytes <= room) {
      room -= bytes;
      condemned.push_back({page, Role::copying, tenuring_.age_of_copies(*page)});
    } else {
      condemned.push_back({page, Role::staying, tenuring_.age_in_place(*page)});
    }
  });
  return condemned;
}

List<Page*> Pauses::begin_marking(const WorldStopped& /*stopped*/) {
  evacuator_.drop_targets();  // Later promotions go to pages of their own, and so count as live.
  List<Page*> covered = heap_.pages(Generation::old);
  marker_.cover(covered);
  marker_.begin({.is_concurrent = true});
  return covered;
}

Pauses::YoungOutcome Pauses::collect_young(const WorldStopped& stopped, Cycle& cycle,
                                           const YoungJob& job) {
  const Instant start = Clock::now();
  const List<Page*> open_old_pages = stop_allocation(stopped);
  if (!stopped.barrier_state().is_marking) runtime_.roots().cells().reclaim();
  if (job.starts_marking) stopped.barrier_state().is_marking = true;

  List<Condemned> condemned = condemn(job.old_pages);
  const std::size_t young_bytes = heap_.used_bytes() - heap_.old_bytes();
  const unsigned workers = workers_for(
      job.old_pages.empty() ? std::min(last_young_objects_, young_bytes / 64) : SIZE_MAX);
  const Evacuator::Outcome outcome = evacuator_.evacuate(
      stopped, {condemned, workers, job.starts_marking ? &marker_ : nullptr, job.candidates});
  last_young_objects_ = outcome.work.traced_objects + outcome.work.remembered_slots;

  const auto open = [&](Page* page) {
    if (page->is_young() || !job.closes_old_pages) runtime_.spaces().open(*page);
  };
  std::ranges::for_each(open_old_pages, open);
  std::ranges::for_each(outcome.pages_with_gaps, open);

  cycle.event().work = outcome.work;
  cycle.event().tenuring_threshold = tenuring_.threshold();
  AgeTable ages;
  for (const Condemned& page : condemned) ages.add(page.before, page.live_bytes);
  tenuring_.learn(ages, sizer_.oldest_age(workers));
  survey_young_pages();
  const Duration cost = Clock::now() - start;
  sizer_.resize(cost);
  return {outcome.work, condemned.size(), outcome.failed_copies, cost};
}

Duration Pauses::collect_full(const WorldStopped& stopped, Cycle& cycle, bool is_thorough) {
  verify_if_asked(runtime_, stopped, "before a full collection");
  const Instant start = Clock::now();
  static_cast<void>(stop_allocation(stopped));
  runtime_.roots().cells().reclaim();
  evacuator_.drop_targets();
  cycle.event().work =
      compactor_.collect(stopped, workers_for(heap_.used_bytes() / 256), is_thorough);
  cycle.event().tenuring_threshold = tenuring_.threshold();
  bytes_to_copy_ = stranded_bytes_ = 0;
  used_after_full_ = heap_.used_bytes();
  taken_at_full_ = runtime_.spaces().taken_bytes();
  const Duration cost = Clock::now() - start;
  sizer_.resize(cost);
  verify_if_asked(runtime_, stopped, "after a full collection");
  return cost;
}

void Pauses::survey_young_pages() {
  bytes_to_copy_ = stranded_bytes_ = 0;
  for (const Page* page : heap_.pages(Generation::young)) {
    if (page->kept_objects || !tenuring_.is_worth_copying(*page)) continue;
    bytes_to_copy_ += scale(page->live_bytes, std::max(tenuring_.survival(page->age), 0.5));
    stranded_bytes_ += page->garbage_bytes();
  }
}

std::size_t Pauses::nursery_bytes() const {
  // Until a collection has been seen, the first guess may need mending.
  const double copied_share = last_young_objects_ == SIZE_MAX ? 4 * least_copied_share
                              : tenuring_.is_clustered(0)
                                  ? least_copied_share
                                  : tenuring_.survival(0) + least_copied_share;
  const std::size_t fitting = nursery_within(sizer_.room(), bytes_to_copy_, copied_share);
  // With no page free, objects go in the gaps of old ones, and must not cost a pause each.
  return std::min(std::max(fitting, small_page_bytes),
                  runtime_.plan().nursery_bytes.value_or(SIZE_MAX));
}

std::size_t Pauses::room_for_old_copies() const {
  std::size_t room = room_for_copies();
  const List<Page*> young = heap_.pages(Generation::young);
  const std::size_t nursery = new_bytes(young);
  for (const Page* page : young) {
    if (!tenuring_.is_worth_copying(*page)) continue;
    room = saturating_subtract(room, tenuring_.expected_live_bytes(*page, nursery));
  }
  return scale(room, 0.875);
}

bool Pauses::is_cramped() const {
  const std::size_t after_full = saturating_subtract(heap_.ceiling(), used_after_full_);
  const std::size_t free_bytes =
      heap_.free_bytes() + runtime_.spaces().gap_bytes(Generation::young);
  return free_bytes < std::min(heap_.ceiling() / 16, after_full / 2);
}

bool Pauses::try_last_resort(Shortage& shortage, FunctionRef<void()> collect_thoroughly) {
  const bool nothing_has_changed = shortage.taken_at_last_try == runtime_.spaces().taken_bytes();
  if (nothing_has_changed || !shortage.spend_last_resort()) return false;
  collect_thoroughly();
  // As of the pause, for other threads may have filled the heap again since.
  shortage.taken_at_last_try = taken_at_full_;
  return !is_exhausted(shortage.request);
}

}  // namespace tenure::gc
