#include "collectors/regional/old_cycle.hpp"

#include <algorithm>
#include <utility>

namespace tenure::gc {
namespace {

constexpr double densest_candidate = 0.85;

// Less garbage than this share of the room is not worth scanning the old generation for.
constexpr double negligible_garbage = 0.05;

// On pages this dense, each byte freed costs much copying, so up to a share of the room is let be.
constexpr double costly_density = 0.6;
constexpr double tolerated_garbage = 0.125;

// `sparse` has the densest last. Returns the garbage on the pages that are left in it.
std::size_t drop_those_not_worth_copying(List<Page*>& sparse, std::size_t garbage_bytes,
                                         std::size_t room) {
  const std::size_t least_garbage =
      saturating_subtract(garbage_bytes, scale(room, tolerated_garbage));
  while (!sparse.empty() && sparse.back()->density() > costly_density &&
         garbage_bytes - sparse.back()->garbage_bytes() >= least_garbage) {
    garbage_bytes -= sparse.back()->garbage_bytes();
    sparse.pop_back();
  }
  if (garbage_bytes <= scale(room, negligible_garbage)) sparse.clear();
  return garbage_bytes;
}

// On two or three CPUs a second marking thread would take its time from the program.
unsigned workers_beside_program(const Plan& plan) {
  const unsigned most = std::max(plan.concurrent_workers, 1U);
  return plan.adapts_workers ? std::min(most, (plan.parallel_workers + 3) / 4) : most;
}

}  // namespace

OldCycle::OldCycle(const CollectorParts& parts, Marker& marker, const Checkpoints& checkpoints,
                   std::string_view why, Pauses::Snapshot snapshot)
    : parts_{parts},
      heap_{parts.heap},
      marker_{marker},
      checkpoints_{checkpoints},
      cycle_{parts.journal, Scope::old, "G1Old", why},
      covered_{std::move(snapshot.covered)},
      outcome_{.live = snapshot.young_survivors,
               .kept_bytes = snapshot.young_bytes,
               .is_exact = snapshot.is_exact} {}

void OldCycle::step(StopRequest should_stop, bool is_awaited) {
  workers_ = is_awaited ? parts_.plan.parallel_workers : workers_beside_program(parts_.plan);
  parts_.race_delay.maybe();
  switch (stage_) {
    case Stage::mark:
      return cycle_.concurrently("Concurrent Mark", [&] {
        if (marker_.trace(workers_, should_stop)) stage_ = Stage::remark;
      });
    case Stage::remark:
      return cycle_.pause("Pause Remark", [&](const WorldStopped& stopped) { remark(stopped); });
    case Stage::sweep:
      if (!has_judged_) {
        cycle_.concurrently("Concurrent Process Non-Strong",
                            [&] { judge_the_unmarked(should_stop); });
      }
      if (has_judged_) cycle_.concurrently("Concurrent Sweep", [&] { sweep(should_stop); });
      return;
    case Stage::clean_up: return cycle_.concurrently("Concurrent Cleanup", [&] { clean_up(); });
    case Stage::scan:
      return cycle_.concurrently("Concurrent Rebuild Remembered Sets", [&] { scan(should_stop); });
    case Stage::done: return;
  }
}

void OldCycle::remark(const WorldStopped& stopped) {
  stopped.flush_logs();
  const unsigned workers = parts_.plan.parallel_workers;
  // The last logs can lead to any amount of work, which is then better done beside the program.
  const Instant deadline = Clock::now() + parts_.plan.pause_goal / 4;
  if (!marker_.trace(workers, [&] { return Clock::now() > deadline; })) {
    stage_ = Stage::mark;
    return;
  }
  stopped.barrier_state().is_marking = false;
  parts_.weak_gate.close();
  parts_.finalizers.begin_old_review();
  checkpoints_.pass(stopped, "after marking", Marks::complete);
  stage_ = Stage::sweep;
}

// There may be any number of weak references and finalizers, so this is no part of the pause.
void OldCycle::judge_the_unmarked(StopRequest should_stop) {
  if (!marker_.empty_dead_ephemerons(should_stop)) return;
  parts_.weak_gate.open();
  has_judged_ = marker_.review_old_finalizers(workers_, should_stop);
  if (!has_judged_) return;
  outcome_.live += marker_.live();
  cycle_.event().work = marker_.work();
}

// Invariant no-resurrection: no page is freed until every dead object has left the start bits and
// the remembered set, or a young pause could follow its slots into the freed memory.
void OldCycle::sweep(StopRequest should_stop) {
  const std::span<Page* const> rest = std::span{covered_}.subspan(swept_);
  const auto sweep_page = [&](std::size_t index) {
    heap_.adopt_marks(*rest[index], marker_.take_live_bytes(*rest[index]));
    heap_.set_age(*rest[index], old_age);
  };
  swept_ += parts_.workers.for_each_index(workers_, rest.size(), sweep_page, should_stop);
  if (swept_ == covered_.size()) stage_ = Stage::clean_up;
}

void OldCycle::clean_up() {
  List<Page*> sparse;
  std::size_t garbage_bytes = 0;
  for (Page* page : std::exchange(covered_, {})) {
    if (page->live_bytes == 0) {
      heap_.free(*page);
      continue;
    }
    outcome_.kept_bytes += page->used_bytes();
    if (page->can_move_objects() && page->density() < densest_candidate) {
      sparse.push_back(page);
      garbage_bytes += page->garbage_bytes();
    }
  }
  const std::size_t capacity = parts_.allowance.capacity();
  std::ranges::sort(sparse, {}, &Page::density);
  garbage_bytes = drop_those_not_worth_copying(sparse, garbage_bytes,
                                               saturating_subtract(capacity, outcome_.kept_bytes));
  const auto choose = [&] {
    candidates_ = std::make_unique<CandidateSets>(heap_, sparse, capacity / 32 + MiB);
  };
  if (!sparse.empty() && reserve::is_ample() && if_memory_allows(choose)) {
    list_parts();
    parts_.roots.cells().begin_survey();
    outcome_.kept_bytes -= garbage_bytes;
  }
  stage_ = Stage::scan;
}

// In the order of their addresses, which the candidates' sets pack best.
void OldCycle::list_parts() {
  List<Page*> pages = heap_.pages(Generation::old);
  std::ranges::sort(pages, {}, [](const Page* page) { return page->range.begin; });
  for (const Page* page : pages) {
    to_scan_.push_back({page->start_range()});
    if (page->space != Space::large) continue;
    const Object object = Object::starting_at(page->large_object_start());
    const Type& type = object.type();
    if (!type.elements_are_slots && !type.has_mixed_elements()) continue;
    for (Range elements = object.elements(type); !elements.empty();) {
      to_scan_.push_back(
          {elements.take_front(round_up(small_page_bytes, type.element_bytes)), object});
    }
  }
}

void OldCycle::scan(StopRequest should_stop) {
  const std::span<const Part> rest = std::span{to_scan_}.subspan(scanned_);
  const auto record = [&](Slot slot) { candidates_->record_if_needed(slot); };
  const auto scan_part = [&](std::size_t index) {
    if (const Object array = rest[index].array) {
      if (array.type().elements_are_slots)
        return heap_.for_each_written_slot(rest[index].range, record);
      return for_each_slot_among(rest[index].range, array.type(), record);
    }
    const bool is_large = heap_.page_at(rest[index].range.begin)->space == Space::large;
    heap_.for_each_object(rest[index].range, [&](Object object) {
      if (is_large) return for_each_fixed_slot(object, object.type(), record);
      for_each_slot(object, record);
    });
  };
  scanned_ += parts_.workers.for_each_index(workers_, rest.size(), scan_part, should_stop);
  if (scanned_ != to_scan_.size()) return;
  const auto is_candidate = [&](Object object) {
    return heap_.state_of(object).role() == PageState::Role::candidate;
  };
  while (parts_.roots.cells().survey_some(is_candidate)) {
    if (should_stop()) return;
  }
  open_gaps();
  stage_ = Stage::done;
}

// The gaps of small pages serve only objects outside areas, which is not worth a walk.
void OldCycle::open_gaps() {
  for (Page* page : heap_.pages(Generation::old)) {
    const bool is_candidate =
        heap_.state_at(page->range.begin).role() == PageState::Role::candidate;
    if (page->space != Space::small && !is_candidate) parts_.spaces.open(*page);
  }
}

HeapBudget::OldOutcome OldCycle::outcome() {
  const CollectionEvent& event = cycle_.event();
  outcome_.cost = event.cpu.total();
  outcome_.beside_program = Clock::now() - event.start;
  return outcome_;
}

}  // namespace tenure::gc
