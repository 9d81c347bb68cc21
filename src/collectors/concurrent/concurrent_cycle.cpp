#include "collectors/concurrent/concurrent_cycle.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "collectors/concurrent/selection.hpp"
#include "tracing/held.hpp"

namespace tenure::gc {
namespace {

// What the last logs lead to is traced in the pause for this long, and then beside the program.
constexpr Duration mark_end_patience = std::chrono::microseconds{100};

Cycle report_for(ConcurrentParts& parts, CycleKind kind, std::string_view why) {
  if (kind == CycleKind::closing) {
    Cycle begun = std::move(*parts.head_start);
    parts.head_start.reset();
    return begun;
  }
  const auto major_report = [&] { return Cycle{parts.journal, Scope::full, "ZGC Major", why}; };
  if (covers_old(kind)) return major_report();
  if (kind == CycleKind::opening) parts.head_start.emplace(major_report());
  return {parts.journal, Scope::young, "ZGC Minor", why};
}

}  // namespace

ConcurrentCycle::ConcurrentCycle(ConcurrentParts& parts, Kind kind, std::string_view why)
    : heap_{parts.heap}, parts_{parts}, kind_{kind}, cycle_{report_for(parts, kind, why)} {}

void ConcurrentCycle::step(const Pace& pace, StopRequest should_stop) {
  parts_.race_delay.maybe();
  switch (stage_) {
    case Stage::mark_start:
      cycle_.concurrently("Concurrent Prepare", [&] { prepare(); });
      return cycle_.pause("Pause Mark Start",
                          [&](const WorldStopped& stopped) { start_marking(stopped); });
    case Stage::mark:
      return cycle_.concurrently("Concurrent Mark", [&] {
        if (precise_roots_) feed_roots(pace.workers);
        if (parts_.marker.trace(pace.workers, should_stop)) stage_ = Stage::mark_end;
      });
    case Stage::mark_end:
      return cycle_.pause("Pause Mark End",
                          [&](const WorldStopped& stopped) { end_marking(stopped); });
    case Stage::select:
      cycle_.concurrently("Concurrent Process Non-Strong",
                          [&] { process_weak_references(pace.workers); });
      return cycle_.concurrently("Concurrent Select Relocation Set", [&] { sweep(pace); });
    case Stage::relocate_start:
      return cycle_.pause("Pause Relocate Start",
                          [&](const WorldStopped& stopped) { start_relocating(stopped); });
    case Stage::relocate:
      return cycle_.concurrently("Concurrent Relocate", [&] { relocate(pace); });
    case Stage::done: return;
  }
}

void ConcurrentCycle::prepare() {
  if (is_major()) {
    parts_.relocator.drop_targets();
    covered_ = heap_.pages(Generation::old);
    parts_.marker.cover(covered_);
  }
  if (kind_ == Kind::opening) parts_.marker.cover_ahead(heap_.pages(Generation::old));
  parts_.roots.globals().catch_up();
  const std::size_t stacks = parts_.journal.world.size() + parts_.roots.fiber_count();
  parts_.stack_images.make_room(stacks);
  parts_.workers.start(static_cast<unsigned>(divide_up(stacks, Stacks::group_size)));
  cover_new_pages();
}

// Nothing reads a page's coverage until marking starts, so the pause is left only the newest pages.
void ConcurrentCycle::cover_new_pages() {
  const List<Page*> pages = heap_.pages(Generation::young, covered_young_);
  covered_.reserve(covered_.size() + pages.size() + (covered_young_ == 0 ? 1024 : 0));
  covered_.insert(covered_.end(), pages.begin(), pages.end());
  covered_young_ += pages.size();
  parts_.marker.cover(pages);
}

void ConcurrentCycle::start_marking(const WorldStopped& stopped) {
  parts_.checkpoints.pass(stopped, "before marking");
  stopped.flush_logs();
  stopped.retire_areas();
  RootScan roots{parts_.roots, stopped, kind_ == Kind::minor ? Generation::young : Generation::old};
  parts_.stack_images.take(roots.stacks());
  candidates_ = roots.candidates(&RootScan::find_outside_stacks);
  const List<Address> unlisted =
      parts_.audit.targets(roots, oldest(), [&] { return roots.candidates(); });
  candidates_.insert(candidates_.end(), unlisted.begin(), unlisted.end());
  precise_roots_ = std::move(roots.precise());
  cover_new_pages();
  open_old_pages_ = parts_.spaces.close_all();
  parts_.roots.cells().reclaim();
  heap_.remembered().flip();

  BarrierState& barriers = stopped.barrier_state();
  barriers.colours.store ^= colour::store_pair;
  barriers.is_marking = true;
  parts_.healer.set_colours(barriers.colours);
  parts_.marker.begin({true, parts_.healer, is_major()});
  if (kind_ == Kind::closing) parts_.marker.take_up_head_start();
  // Invariant one-flip-behind: the marker sees only copies of these slots.
  const auto heal = [&](Slot slot, StoredRef stale) {
    static_cast<void>(parts_.healer.heal(slot, stale));
  };
  parts_.marker.add_block_slots(roots.read_blocks(Coverage::marking, heal));
  stage_ = Stage::mark;
}

void ConcurrentCycle::feed_roots(unsigned workers) {
  parts_.stack_images.for_each_copy([&](Range words) {
    find_candidates(words, heap_.range(), [&](std::span<const Address> found) {
      candidates_.insert(candidates_.end(), found.begin(), found.end());
    });
  });
  // Only a stale word can point into a page that is newer than the pause, and that page is in use.
  std::erase_if(candidates_, [&](Address address) {
    if (heap_.page_at(address) == nullptr) return true;
    return heap_.state_at(address).is_young() && !heap_.state_at(address).is_marking();
  });
  held_ = objects_at(std::move(candidates_), heap_, parts_.workers, workers);
  pinned_ = parts_.marker.block_slots().pinned_with(held_);
  remember_held(held_, heap_);  // Their constructors may store after the marker has passed.
  if (!is_major()) {
    for (Page* page : open_old_pages_) parts_.spaces.open(*page);
  }

  parts_.marker.add_roots(held_, *precise_roots_);
  precise_roots_.reset();
  Marker::Feed feed{parts_.marker};
  for (const Address granule : heap_.previously_remembered()) {
    // A marking from nothing repairs every live old slot, which builds the set anew.
    if (kind_ >= Kind::major) {
      heap_.remembered().discard_previous(granule);
    } else {
      feed.add_remembered(granule);
    }
  }
}

void ConcurrentCycle::end_marking(const WorldStopped& stopped) {
  stopped.flush_logs();
  const Instant deadline = Clock::now() + mark_end_patience;
  if (!parts_.marker.trace(1, [&] { return Clock::now() > deadline; })) {
    stage_ = Stage::mark;
    return;
  }
  stopped.barrier_state().is_marking = false;
  parts_.weak_gate.close();
  // Every slot that the program can reach has been repaired, so the barriers can let these go.
  parts_.healer.minor = nullptr;
  if (is_major()) parts_.healer.major = nullptr;
  parts_.checkpoints.pass(stopped, "after marking", Marks::complete);
  stage_ = Stage::select;
}

void ConcurrentCycle::process_weak_references(unsigned workers) {
  parts_.marker.empty_dead_ephemerons();
  parts_.race_delay.maybe();
  parts_.weak_gate.open();
  parts_.marker.review_finalizers(oldest(), workers);
  cycle_.event().work = parts_.marker.work();
  // Nothing reads these tables any more.
  set_ = std::move(is_major() ? parts_.major_set : parts_.minor_set);
  parts_.minor_set.reset();
}

void ConcurrentCycle::sweep(const Pace& pace) {
  AgeTable ages;
  List<RelocationSet::Source> sparse;
  for (Page* page : covered_) {
    const std::size_t live_bytes = parts_.marker.take_live_bytes(*page);
    covered_bytes_ += page->range.size();
    died_bytes_ += saturating_subtract(page->live_bytes, live_bytes);
    ages.add(*page, live_bytes);
    if (live_bytes == 0) {
      heap_.free(*page);
      continue;
    }
    heap_.adopt_marks(*page, live_bytes);
    const bool is_thorough = kind_ == Kind::thorough;
    if (is_worth_relocating(*page, is_thorough) && (is_thorough || !is_crowded(*page, pinned_))) {
      sparse.push_back(
          {page, parts_.tenuring.age_of_copies(*page), heap_.starts().count(page->range)});
    } else {
      keep(*page);
    }
  }
  pace.progress.on_page_freed();
  select(std::move(sparse));
  cycle_.event().tenuring_threshold = parts_.tenuring.threshold();
  parts_.tenuring.learn(ages, pace.oldest_age);
  if (set_) parts_.roots.globals().catch_up();
  stage_ = Stage::relocate_start;
}

void ConcurrentCycle::select(List<RelocationSet::Source> sparse) {
  // A thorough cycle decides whether the heap is exhausted, so it leaves nothing out.
  const std::size_t budget =
      kind_ == Kind::thorough ? SIZE_MAX : table_budget(parts_.allowance.capacity());
  const std::size_t entry_bytes = ForwardingEntry::Format::for_heap(heap_.range()).bytes;
  std::span chosen = std::span{sparse}.first(select_sources(sparse, entry_bytes, budget));
  const auto make_tables = [&] {
    if (!set_) set_ = std::make_unique<RelocationSet>(heap_);
    set_->assign(chosen);
  };
  if (!if_memory_allows(make_tables)) {
    set_.reset();
    chosen = {};
  }
  // Invariant held-stays-put: a thread that Mark Start preempted may yet store one of these with
  // the colours of an earlier cycle, after the marker has passed the slot.
  for (const Object object : held_) {
    if (set_) parts_.relocator.pin(*set_, std::array{object.start()});
  }
  for (const RelocationSet::Source& source : chosen) heap_.set_age(*source.page, source.page->age);
  for (const RelocationSet::Source& source : std::span{sparse}.subspan(chosen.size()))
    keep(*source.page);
}

// A page becomes old before Relocate Start, so that every store after that pause is logged.
void ConcurrentCycle::keep(Page& page) {
  const Age age = !page.is_young()            ? old_age
                  : is_crowded(page, pinned_) ? parts_.tenuring.age_of_copies(page)
                                              : parts_.tenuring.age_in_place(page);
  if (page.is_young() && age == old_age) {
    promoted_.push_back(&page);
    cycle_.event().work.promoted_bytes += page.live_bytes;
  }
  heap_.set_age(page, age);
  if (page.space != Space::small) pages_with_gaps_.push_back(&page);
}

void ConcurrentCycle::start_relocating(const WorldStopped& stopped) {
  stopped.flush_logs();
  if (set_) {
    RootScan roots{parts_.roots, stopped, oldest()};
    const auto pin = [&](std::span<const Address> found) { parts_.relocator.pin(*set_, found); };
    // What the images lead to is held, and so pinned already.
    parts_.stack_images.for_each_change(
        roots.stacks(), [&](Range words) { find_candidates(words, heap_.range(), pin); });
    roots.find_outside_stacks(pin);
    // Since Mark Start, the program may have given any object a plain pointer to one that moves.
    if (parts_.audit.is_needed() && !set_->forwardings().empty()) {
      stopped.retire_areas();
      pin(parts_.audit.targets_after_trace(roots));
    }
    roots.find_in_blocks(pin);
    for (const StoredRef root : roots.reported()) {
      parts_.relocator.pin(*set_, std::array{root.object().start()});
    }
  }
  Colours& colours = stopped.barrier_state().colours;
  if (is_major()) {
    colours.major ^= colour::major_pair;
    parts_.healer.major = (parts_.major_set = std::move(set_)).get();
  } else {
    colours.minor ^= colour::minor_pair;
    parts_.healer.minor = (parts_.minor_set = std::move(set_)).get();
  }
  parts_.healer.set_colours(colours);
  stage_ = Stage::relocate;
}

void ConcurrentCycle::relocate(const Pace& pace) {
  const RelocationSet* set = (is_major() ? parts_.major_set : parts_.minor_set).get();
  const auto forwardings = set != nullptr ? set->forwardings() : std::span<const Forwarding>{};
  const List<Page*> kept =
      parts_.relocator.relocate(forwardings, pace.workers, pace.progress, cycle_.event());
  remember_new_old_objects(forwardings, pace.workers);

  remember_held(held_, heap_);
  parts_.finalizers.end_review([&](Slot slot) { parts_.healer.repair(slot, false); });

  for (Page* page : kept) parts_.spaces.open(*page);
  for (Page* page : pages_with_gaps_) parts_.spaces.open(*page);
  // Invariant ahead-or-remembered: the slots that lead to what was promoted are still remembered.
  if (parts_.head_start) parts_.marker.cover_ahead(heap_.pages(Generation::old));
  stage_ = Stage::done;
}

// Invariant armed-or-remembered, for the objects that have become old or have moved while old.
void ConcurrentCycle::remember_new_old_objects(std::span<const Forwarding> forwardings,
                                               unsigned workers) {
  const Healer healer = parts_.healer;
  const auto repair = [&](Object object, bool was_young) {
    if (was_young)
      return heap_.for_each_written_slot(object, [&](Slot slot) { healer.repair_promoted(slot); });
    for_each_slot(object, [&](Slot slot) { healer.repair(slot, true); });
  };
  const auto repair_page = [&](std::size_t index) {
    if (index >= forwardings.size()) {
      return heap_.for_each_object(promoted_[index - forwardings.size()]->start_range(),
                                   [&](Object object) { repair(object, true); });
    }
    const Forwarding& forwarding = forwardings[index];
    for (std::size_t rank = 0; rank < forwarding.objects; ++rank) {
      const Object object = Object::starting_at(forwarding.entry(rank).load());
      if (!heap_.is_young(object)) repair(object, forwarding.was_young);
    }
  };
  parts_.workers.for_each_index(workers, forwardings.size() + promoted_.size(), repair_page);
  for (const Forwarding& forwarding : forwardings) {
    if (forwarding.was_young && forwarding.destination == old_age) {
      cycle_.event().work.promoted_bytes += forwarding.live_bytes;
    }
  }
}

}  // namespace tenure::gc
