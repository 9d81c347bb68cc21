#include "collectors/regional/old_cycle.hpp"

#include <algorithm>
#include <utility>

#include "tracing/verifier.hpp"

namespace tenure::gc {
namespace {

constexpr double densest_candidate = 0.85;

// Less garbage than this share of the free heap is not worth scanning the old generation for.
constexpr double tolerated_share = 0.05;

}  // namespace

OldCycle::OldCycle(Runtime& runtime, Marker& marker, std::string_view why, List<Page*> covered)
    : runtime_{runtime},
      heap_{runtime.heap()},
      marker_{marker},
      workers_{std::max(runtime.plan().concurrent_workers, 1U)},
      cycle_{runtime, Scope::old, "G1Old", why},
      covered_{std::move(covered)} {
  // On two or three CPUs a second marking thread would take its time from the program.
  if (runtime.plan().adapts_workers)
    workers_ = std::min(workers_, (runtime.plan().parallel_workers + 3) / 4);
}

void OldCycle::step(StopRequest should_stop) {
  runtime_.race_delay().maybe();
  switch (stage_) {
    case Stage::mark:
      return cycle_.concurrently("Concurrent Mark", [&] {
        if (marker_.trace(workers_, should_stop)) stage_ = Stage::remark;
      });
    case Stage::remark:
      return cycle_.pause("Pause Remark", [&](const WorldStopped& stopped) { remark(stopped); });
    case Stage::sweep: return cycle_.concurrently("Concurrent Sweep", [&] { sweep(should_stop); });
    case Stage::clean_up: return cycle_.concurrently("Concurrent Cleanup", [&] { clean_up(); });
    case Stage::scan:
      return cycle_.concurrently("Concurrent Rebuild Remembered Sets", [&] { scan(should_stop); });
    case Stage::done: return;
  }
}

void OldCycle::remark(const WorldStopped& stopped) {
  stopped.flush_logs();
  const unsigned workers = runtime_.plan().parallel_workers;
  // The last logs can lead to any amount of work, which is then better done beside the program.
  const Instant deadline = Clock::now() + runtime_.plan().pause_goal / 4;
  if (!marker_.trace(workers, [&] { return Clock::now() > deadline; })) {
    stage_ = Stage::mark;
    return;
  }
  stopped.barrier_state().is_marking = false;
  marker_.empty_dead_ephemerons();
  Finalizers::Entries finalizable = runtime_.finalizers().take(Generation::old);
  runtime_.finalizers().make_due(marker_.revive(finalizable, workers));
  runtime_.finalizers().put_back(std::move(finalizable), heap_);
  cycle_.event().work = marker_.work();
  verify_if_asked(runtime_, stopped, "after marking", Marks::complete);
  stage_ = Stage::sweep;
}

// Invariant no-resurrection: no page is freed until every dead object has left the start bits and
// the remembered set, or a young pause could follow its slots into the freed memory.
void OldCycle::sweep(StopRequest should_stop) {
  const std::span<Page* const> rest = std::span{covered_}.subspan(swept_);
  const auto sweep_page = [&](std::size_t index) {
    heap_.adopt_marks(*rest[index], marker_.take_live_bytes(*rest[index]));
    heap_.set_age(*rest[index], old_age);
  };
  swept_ += runtime_.workers().for_each_index(workers_, rest.size(), sweep_page, should_stop);
  if (swept_ == covered_.size()) stage_ = Stage::clean_up;
}

void OldCycle::clean_up() {
  List<Page*> sparse;
  for (Page* page : std::exchange(covered_, {})) {
    if (page->live_bytes == 0) {
      heap_.free(*page);
    } else if (page->can_move_objects() && page->density() < densest_candidate) {
      sparse.push_back(page);
      reclaimable_bytes_ += page->garbage_bytes();
    }
  }
  const std::size_t capacity = runtime_.collector().capacity_bytes();
  const bool is_worthwhile =
      reclaimable_bytes_ > scale(saturating_subtract(capacity, heap_.old_bytes()), tolerated_share);
  const auto choose = [&] {
    std::ranges::sort(sparse, {}, &Page::density);
    candidates_ = std::make_unique<CandidateSets>(heap_, sparse, capacity / 32 + MiB);
  };
  if (is_worthwhile && if_memory_allows(choose)) {
    list_parts();
  } else {
    reclaimable_bytes_ = 0;
  }
  stage_ = Stage::scan;
}

// In the order of their addresses, which the candidates' sets pack best.
void OldCycle::list_parts() {
  List<Page*> pages = heap_.pages(Generation::old);
  std::ranges::sort(pages, {}, [](const Page* page) { return page->range.begin; });
  for (const Page* page : pages) {
    parts_.push_back({page->start_range(), false});
    if (page->space != Space::large) continue;
    const Object object = Object::starting_at(page->range.begin);
    for (Range slots = object.element_slots(object.type()); !slots.empty();) {
      parts_.push_back({slots.take_front(small_page_bytes), true});
    }
  }
}

void OldCycle::scan(StopRequest should_stop) {
  const std::span<const Part> rest = std::span{parts_}.subspan(scanned_);
  const auto record = [&](Slot slot) { candidates_->record_if_needed(slot); };
  const auto scan_part = [&](std::size_t index) {
    if (rest[index].is_slots) return for_each_slot(rest[index].range, record);
    const bool is_large = heap_.page_at(rest[index].range.begin)->space == Space::large;
    heap_.for_each_object(rest[index].range, [&](Object object) {
      if (is_large) return for_each_fixed_slot(object, object.type(), record);
      for_each_slot(object, record);
    });
  };
  scanned_ += runtime_.workers().for_each_index(workers_, rest.size(), scan_part, should_stop);
  if (scanned_ != parts_.size()) return;
  open_gaps();
  stage_ = Stage::done;
}

// The gaps of small pages serve only objects outside areas, which is not worth a walk.
void OldCycle::open_gaps() {
  for (Page* page : heap_.pages(Generation::old)) {
    const bool is_candidate =
        heap_.state_at(page->range.begin).role() == PageState::Role::candidate;
    if (page->space != Space::small && !is_candidate) runtime_.spaces().open(*page);
  }
}

}  // namespace tenure::gc
