#include "collectors/pauses.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "tracing/held.hpp"

namespace tenure::gc {
namespace {

using Role = PageState::Role;

// Waking a worker takes about as long as tracing a few thousand objects.
constexpr std::size_t objects_per_worker = 8192;

// Visiting this many remembered slots takes about a millisecond.
constexpr std::size_t many_slots = 128 * KiB;

// Room is kept for copying this share of the nursery even when none is expected.
constexpr double least_copied_share = 1.0 / 32;

std::size_t new_bytes(std::span<Page* const> young) {
  std::size_t bytes = 0;
  for (const Page* page : young) bytes += page->age == 0 ? page->live_bytes : 0;
  return bytes;
}

void age_crowded_pages(std::span<Condemned> pages, std::span<const Object> held,
                       const Tenuring& tenuring) {
  for (Condemned& condemned : pages) {
    if (!condemned.page->is_young() || !is_crowded(*condemned.page, held)) continue;
    condemned.role = Role::staying;
    condemned.destination =
        std::max(condemned.destination, tenuring.age_of_copies(*condemned.page));
  }
}

}  // namespace

Pauses::Pauses(const CollectorParts& parts, Collector& collector)
    : plan_{parts.plan},
      heap_{parts.heap},
      spaces_{parts.spaces},
      roots_{parts.roots},
      workers_{parts.workers},
      allowance_{parts.allowance},
      checkpoints_{{heap_, roots_, collector}, plan_.checks.verify},
      audit_{{heap_, roots_, collector}, plan_, workers_, parts.finalizers},
      marker_{heap_, parts.workers, parts.finalizers, parts.censuses, plan_.reserve_heap_bytes},
      evacuator_{plan_, heap_, parts.workers, parts.finalizers},
      compactor_{heap_, spaces_, parts.workers, parts.finalizers, marker_} {}

unsigned Pauses::workers_for(std::size_t objects) const {
  if (!plan_.adapts_workers) return plan_.parallel_workers;
  return static_cast<unsigned>(
      std::clamp<std::size_t>(objects / objects_per_worker, 1, plan_.parallel_workers));
}

unsigned Pauses::young_workers(bool is_mixed) const {
  const std::size_t young_bytes = saturating_subtract(heap_.used_bytes(), heap_.old_bytes());
  return workers_for(is_mixed ? SIZE_MAX : std::min(last_young_objects_, young_bytes / 64));
}

unsigned Pauses::full_workers() const { return workers_for(heap_.used_bytes() / 256); }

// Returns the old pages whose gaps were in use.
List<Page*> Pauses::stop_allocation(const WorldStopped& stopped) {
  stopped.flush_logs();
  stopped.retire_areas();
  return spaces_.close_all();
}

// Copies what is worth copying, the sparsest pages first, for as long as there is room.
List<Condemned> Pauses::condemn(std::span<Page* const> old_pages) const {
  List<Condemned> condemned;
  std::size_t room = allowance_.room_for_copies();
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

// An object that a stack holds does not age. If it is a sentinel that a large old table is filled
// with, every young pause would visit that table.
void Pauses::promote_long_held(std::span<Condemned> pages, std::span<const Object> held) const {
  List<Object> still_held;
  std::ranges::set_intersection(held_beside_many_slots_, held, std::back_inserter(still_held));
  if (still_held.empty()) return;
  for (Condemned& condemned : pages) {
    if (count_on(*condemned.page, still_held) == 0) continue;
    condemned.role = Role::staying;
    condemned.destination = old_age;
  }
}

// Invariant snapshot: the pause has armed every old slot, and the marking starts from the roots and
// from all that is still young.
Pauses::Snapshot Pauses::begin_marking(RootScan& roots, std::span<const Object> held,
                                       unsigned workers) {
  evacuator_.drop_targets();  // Later promotions go to pages of their own, and so count as live.
  Snapshot snapshot{heap_.pages(Generation::old), heap_.used_bytes() - heap_.old_bytes(), {}};
  marker_.cover(snapshot.covered);
  marker_.begin({.is_concurrent = true});
  marker_.add_roots(held, roots.precise());
  marker_.add_block_slots(roots.read_blocks(Coverage::marking));

  const List<Page*> young = heap_.pages(Generation::young);
  std::mutex mutex;
  workers_.for_each_index(workers, young.size(), [&](std::size_t index) {
    const LiveData survivors = marker_.add_uncovered(*young[index]);
    const std::scoped_lock lock{mutex};
    snapshot.young_survivors += survivors;
  });
  return snapshot;
}

Pauses::YoungOutcome Pauses::collect_young(const WorldStopped& stopped, Cycle& cycle,
                                           const YoungJob& job) {
  const Instant start = Clock::now();
  const List<Page*> open_old_pages = stop_allocation(stopped);
  if (!stopped.barrier_state().is_marking) roots_.cells().reclaim();
  if (job.starts_marking) stopped.barrier_state().is_marking = true;

  List<Condemned> condemned = condemn(job.old_pages);
  // Dead old objects keep young ones alive. Promoted, those are left to the marking to judge.
  const bool promotes_all = job.starts_marking && allowance_.wants_exact_measure();
  if (promotes_all) {
    for (Condemned& page : condemned) page.destination = old_age;
  }
  std::size_t used_without_old_garbage = heap_.used_bytes();
  for (const Page* page : job.old_pages) used_without_old_garbage -= page->garbage_bytes();
  const unsigned workers = young_workers(!job.old_pages.empty());
  const bool is_only_young = job.old_pages.empty() && !job.starts_marking;
  const Instant before_roots = Clock::now();
  RootScan roots{roots_, stopped, is_only_young ? Generation::young : Generation::old};
  const List<Object> held =
      audit_.held(roots, job.starts_marking ? Generation::old : Generation::young);
  age_crowded_pages(condemned, held, tenuring_);
  promote_long_held(condemned, held);
  const Duration time_for_held = Clock::now() - before_roots;
  const Evacuator::Outcome outcome =
      evacuator_.evacuate(roots, held, {condemned, workers, job.candidates});
  Snapshot snapshot = job.starts_marking ? begin_marking(roots, held, workers) : Snapshot{};
  snapshot.is_exact = promotes_all;
  last_young_objects_ = outcome.work.traced_objects + outcome.work.remembered_slots;

  held_beside_many_slots_.clear();
  if (outcome.work.remembered_slots > many_slots) {
    const auto is_kept_young = [&](Object object) {
      return heap_.is_young(object) && heap_.page_at(object.start())->kept_objects;
    };
    std::ranges::copy_if(held, std::back_inserter(held_beside_many_slots_), is_kept_young);
  }

  const auto open = [&](Page* page) {
    if (page->is_young() || !job.closes_old_pages) spaces_.open(*page);
  };
  std::ranges::for_each(open_old_pages, open);
  std::ranges::for_each(outcome.pages_with_gaps, open);

  cycle.event().work = outcome.work;
  cycle.event().tenuring_threshold = tenuring_.threshold();
  AgeTable ages;
  std::size_t live_bytes = 0;
  std::size_t young_live_bytes = 0;
  for (const Condemned& page : condemned) {
    ages.add(page.before, page.live_bytes);
    live_bytes += page.live_bytes;
    if (page.destination != old_age) young_live_bytes += page.live_bytes;
  }
  tenuring_.learn(ages, allowance_.oldest_age(workers));
  survey_young_pages();
  const Duration cost = Clock::now() - start;
  allowance_.after_young({cost, outcome.work.promoted_bytes,
                          saturating_subtract(used_without_old_garbage, heap_.used_bytes())});
  const RootCost root_cost{time_for_held + outcome.roots.time, outcome.roots.slots};
  return {
      outcome.work,       condemned.size(), cost, root_cost, share(young_live_bytes, live_bytes),
      std::move(snapshot)};
}

void Pauses::collect_full(const WorldStopped& stopped, Cycle& cycle, bool is_thorough) {
  checkpoints_.pass(stopped, "before a full collection");
  const Instant start = Clock::now();
  static_cast<void>(stop_allocation(stopped));
  roots_.cells().reclaim();
  evacuator_.drop_targets();
  {
    RootScan roots{roots_, stopped};
    const List<Object> held = audit_.held(roots, Generation::old);
    cycle.event().work = compactor_.collect(roots, held, full_workers(), is_thorough);
  }
  cycle.event().tenuring_threshold = tenuring_.threshold();
  bytes_to_copy_ = stranded_bytes_ = 0;
  held_beside_many_slots_.clear();
  allowance_.after_old({Clock::now() - start, {}, marker_.live(), heap_.used_bytes()});
  checkpoints_.pass(stopped, "after a full collection");
}

void Pauses::survey_young_pages() {
  bytes_to_copy_ = stranded_bytes_ = 0;
  for (const Page* page : heap_.pages(Generation::young)) {
    if (page->kept_objects || !tenuring_.is_worth_copying(*page)) continue;
    bytes_to_copy_ += scale(page->live_bytes, std::max(tenuring_.survival(page->age), 0.5));
    stranded_bytes_ += page->garbage_bytes();
  }
}

HeapBudget::CopyForecast Pauses::copy_forecast() const {
  // Until a collection has been seen, the first guess may need mending.
  const double copied_share = last_young_objects_ == SIZE_MAX ? 4 * least_copied_share
                              : tenuring_.is_clustered(0)
                                  ? least_copied_share
                                  : tenuring_.survival(0) + least_copied_share;
  return {bytes_to_copy_, copied_share};
}

std::size_t Pauses::room_for_old_copies() const {
  std::size_t room = allowance_.room_for_copies();
  const List<Page*> young = heap_.pages(Generation::young);
  const std::size_t nursery = new_bytes(young);
  for (const Page* page : young) {
    if (!tenuring_.is_worth_copying(*page)) continue;
    room = saturating_subtract(room, tenuring_.expected_live_bytes(*page, nursery));
  }
  return scale(room, 0.875);
}

}  // namespace tenure::gc
