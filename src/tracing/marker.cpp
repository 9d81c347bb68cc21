#include "tracing/marker.hpp"

#include <algorithm>
#include <array>

#include "heap/sample_ids.hpp"

namespace tenure::gc {
namespace {

// An empty ephemeron usually waits to be dropped from a table, in which it takes room too. The more
// is allocated between collections, the more of those there are, so they must not count as data.
constexpr std::size_t bytes_per_empty_ephemeron = 96;

[[gnu::always_inline]] inline void count_in(Census& census, Object object) {
  const Header header = object.header();
  census.add(TypeKey(header.type_index()), 1, object.size(header));
  if (const SampleId id = sample_id_in(header); id != SampleId{}) census.survivors.push_back(id);
}

}  // namespace

/// One worker's part in a marking.
template <Sharing sharing, bool heals>
class Marker::Hand : Feed {
 public:
  Hand(Marker& marker, unsigned worker)
      : Feed{marker, worker},
        marker_{marker},
        sheet_{marker.tally_.sheet(worker)},
        finds_{marker.is_tracing_ahead_ ? marker.ephemerons_ahead_ : marker.ephemerons_} {}
  Hand(const Hand&) = delete;
  Hand& operator=(const Hand&) = delete;
  ~Hand() {
    shelve_aside();
    const std::scoped_lock lock{marker_.mutex_};
    marker_.totals_ += {work_, marked_, empty_ephemerons_, std::move(census_)};
  }

  void drain(StopRequest should_stop) { queue_.drain(*this, should_stop); }

  void sort_ephemerons(StopRequest should_stop) {
    const std::size_t waiting = marker_.ephemerons_.sort(
        [&](Object key) { return marker_.is_dead_key(key); },
        [&](EphemeronObject ephemeron) { follow_value(ephemeron); }, should_stop);
    work_.ephemeron_steps += waiting;
  }

  [[gnu::always_inline]] static void prefetch(Task task) { prefetch_object(task.address()); }

  [[gnu::always_inline]] void process(Task task) {
    if (task.kind() == Task::Kind::object) [[likely]] {
      scan(task.object());
    } else {
      process_long(task);
    }
  }

 private:
  [[gnu::noinline]] void process_long(Task task) {
    if (task.kind() != Task::Kind::granule) {
      const bool is_old = heap_.is_in_old_page(Slot{task.slots().begin});
      const auto visit_one = [&](Slot slot) { visit(slot, is_old); };
      if (task.kind() == Task::Kind::elements) return task.for_each_slot_in_part(visit_one);
      return heap_.for_each_written_slot(task.slots(), visit_one);
    }
    heap_.remembered().drain_previous(task.address(), [&](Slot slot) {
      ++work_.remembered_slots;
      visit(slot, true);
    });
  }

  [[gnu::noinline]] void set_aside(Object object) {
    if (aside_count_ == aside_.size()) shelve_aside();
    aside_[aside_count_++] = Task::scan(object);
  }

  void shelve_aside() {
    if (aside_count_ == 0) return;
    marker_.pool_.shelve({aside_.data(), std::exchange(aside_count_, 0)},
                         marker_.pool_.shelf_aside());
  }

  // A place is marked like an object, since only its scan reads the word before it.
  [[nodiscard, gnu::noinline]] bool passes_mark_on(Object place) {
    const Object holder = heap_.holder_of_marked(place);
    if (holder != place) shade<sharing>(holder);
    return holder != place;
  }

  [[gnu::always_inline]] void scan(Object object) {
    const PageState state = heals ? heap_.state_of(object) : PageState::of_age(0);
    if (state.is_marked_ahead() && !marker_.is_tracing_ahead_) return set_aside(object);
    const Header header = object.apparent_header();
    if (!header.is_stamped()) [[unlikely]] {
      if (passes_mark_on(object)) return;
    }
    const std::size_t bytes = object.size(header);
    sheet_.add(object, bytes);
    marked_.bytes += bytes;
    ++work_.traced_objects;
    if (has_more_to_do_) [[unlikely]]
      do_more_for(object);
    if (!header.has_slots()) return;
    marked_.bytes_with_slots += bytes;
    const Type& type = header.type();
    const bool is_old = !state.is_young();
    if (type.is_ephemeron && !marker_.is_reviving_) [[unlikely]] {
      return discover(EphemeronObject{object}, is_old);
    }
    for_each_fixed_slot(object, type, [&](Slot slot) { visit(slot, is_old); });
    queue_.push_elements(object, type);
  }

  [[nodiscard, gnu::always_inline]] Object read(Slot slot, bool is_old) const {
    if constexpr (heals) return marker_.mode_.healer->repair(slot, is_old);
    const StoredRef stored = slot.load();
    return stored.is_immediate() ? Object{} : stored.object();
  }

  [[gnu::always_inline]] void visit(Slot slot, bool is_old) {
    if (const Object target = read(slot, is_old)) shade<sharing>(target);
  }

  [[gnu::noinline]] void discover(EphemeronObject ephemeron, bool is_old) {
    ++work_.ephemeron_steps;
    const Object key = read(ephemeron.key(), is_old);
    const Object value = read(ephemeron.value(), is_old);
    if (!key) ++empty_ephemerons_;
    const auto is_unmarked_ahead = [&] {
      return heap_.state_of(key).is_marking() && !marks_.test(key.start());
    };
    if (key && (marker_.is_tracing_ahead_ ? is_unmarked_ahead() : heap_.is_unmarked(key))) {
      finds_.add(ephemeron, static_cast<bool>(value));
    } else if (value) {
      shade<sharing>(value);
    }
  }

  [[gnu::noinline]] void do_more_for(Object object) {
    if (marker_.takes_census_) count_in(census_, object);
    if (marker_.ephemerons_.any_waits()) {
      marker_.ephemerons_.release(object,
                                  [&](EphemeronObject ephemeron) { follow_value(ephemeron); });
    }
    queue_.push_slots(marker_.block_slots_.claim(object));
  }

  void follow_value(EphemeronObject ephemeron) {
    ++work_.ephemeron_steps;
    visit(ephemeron.value(), heap_.is_in_old_page(ephemeron.value()));
  }

  Marker& marker_;
  // Objects may lead to more than their slots do, or be counted. Only a sorting makes ephemerons
  // wait.
  const bool has_more_to_do_ =
      marker_.takes_census_ || marker_.ephemerons_.any_waits() || marker_.block_slots_.has_owners();
  LiveTally::Sheet sheet_;
  PendingEphemerons::Finds finds_;
  // For the head start. It is short, since a thread of the program with a small stack may be
  // marking.
  std::array<Task, 63> aside_;
  std::size_t aside_count_ = 0;
  WorkCounts work_;
  LiveData marked_;
  std::size_t empty_ephemerons_ = 0;
  Census census_;
};

Marker::Marker(PageHeap& heap, Workers& workers, Finalizers& finalizers, CensusDesk& censuses,
               std::size_t largest_heap_bytes)
    : heap_{heap},
      workers_{workers},
      finalizers_{finalizers},
      censuses_{censuses},
      pool_{largest_heap_bytes / min_object_bytes, workers_.limit()},
      tally_{heap_.tables(), workers_.limit()} {}

void Marker::cover(std::span<Page* const> pages) {
  for (const Page* page : pages)
    heap_.set_state(*page, heap_.state_at(page->range.begin).marking());
}

void Marker::begin(const Mode& mode) {
  mode_ = mode;
  takes_census_ = mode.covers_old && censuses_.is_one_wanted();
  is_reviving_ = false;
  totals_ = {};
}

void Marker::cover_ahead(std::span<Page* const> pages) {
  if (!takes_census_ahead_) takes_census_ahead_ = censuses_.is_one_wanted();
  for (const Page* page : pages) heap_.set_state(*page, PageState::of_age(old_age).marked_ahead());
}

bool Marker::trace_ahead(const Healer& healer, unsigned workers, StopRequest should_stop) {
  begin({true, healer});
  takes_census_ = takes_census_ahead_.value_or(false);
  is_tracing_ahead_ = true;
  pool_.take_up_again();
  const bool is_done = trace(workers, should_stop);
  pool_.set_all_aside();
  is_tracing_ahead_ = false;
  head_start_ += totals_;
  return is_done;
}

void Marker::take_up_head_start() {
  pool_.take_up_again();
  ephemerons_.take_all_from(ephemerons_ahead_);
  totals_ = std::exchange(head_start_, {});
  takes_census_ = std::exchange(takes_census_ahead_, std::nullopt).value_or(false);
}

void Marker::add_roots(std::span<const Object> held, PreciseRoots& precise) {
  due_bytes_ = finalizers_.due_bytes();
  Feed feed{*this};
  for (const Object object : held) feed.shade(object);
  precise.for_each_run([&](Range slots, PreciseRoots::Kind kind) {
    if (kind == PreciseRoots::Kind::cell) return feed.queue_.push_slots(slots);
    for_each_slot(slots, [&](Slot slot) {
      if (const Object target = target_of(slot)) feed.shade(target);
    });
  });
}

void Marker::add_block_slots(BlockSlots slots) {
  block_slots_ = std::move(slots);
  Feed{*this}.queue_.push_slots(block_slots_.roots());
}

LiveData Marker::add_uncovered(const Page& page) {
  Feed feed{*this};
  LiveData found{page.live_bytes, 0};
  Census census;
  heap_.for_each_object(page.start_range(), [&](Object object) {
    if (takes_census_) count_in(census, object);
    if (object.header().has_slots()) found.bytes_with_slots += object.size();
    heap_.for_each_written_slot(object, [&](Slot slot) {
      if (const StoredRef stored = slot.load(); stored.is_reference()) feed.shade(stored.object());
    });
  });
  const std::scoped_lock lock{mutex_};
  totals_.census += census;
  return found;
}

template <class Body>
void Marker::with_hand(unsigned workers, unsigned worker, Body body) {
  if (mode_.healer) return body(Hand<Sharing::shared, true>{*this, worker});
  if (mode_.is_concurrent || workers > 1) return body(Hand<Sharing::shared, false>{*this, worker});
  body(Hand<Sharing::exclusive, false>{*this, worker});
}

bool Marker::trace(unsigned workers, StopRequest should_stop) {
  tally_.expect(workers);
  while (pool_.has_work() || ephemerons_.needs_sorting()) {
    if (pool_.has_work()) {
      const unsigned count = ephemerons_.any_waits() ? 1 : workers;
      workers_.run(count, [&](unsigned worker) {
        with_hand(count, worker, [&](auto&& hand) { hand.drain(should_stop); });
      });
      pool_.resume();
    } else {
      with_hand(1, 0, [&](auto&& hand) { hand.sort_ephemerons(should_stop); });
    }
    if (should_stop()) break;
  }
  return !pool_.has_work() && !ephemerons_.needs_sorting();
}

bool Marker::empty_dead_ephemerons(StopRequest should_stop) {
  totals_.empty_ephemerons += ephemerons_.empty_the_dead(
      [&](Object key) { return is_dead_key(key); }, [](EphemeronObject) {}, should_stop);
  return ephemerons_.are_all_judged();
}

Object Marker::target_of(Slot slot) const {
  if (mode_.healer) return mode_.healer->repair(slot, false);
  const StoredRef stored = slot.load();
  return stored.is_immediate() ? Object{} : stored.object();
}

void Marker::measure_live_data() {
  live_.bytes = saturating_subtract(
      totals_.marked.bytes, due_bytes_ + totals_.empty_ephemerons * bytes_per_empty_ephemeron);
  live_.bytes_with_slots = std::min(totals_.marked.bytes_with_slots, live_.bytes);
  if (std::exchange(takes_census_, false)) censuses_.hand_in(std::exchange(totals_.census, {}));
}

void Marker::start_reviving(const Finalizers::Entries& dead) {
  marked_before_reviving_ = totals_.marked.bytes;
  is_reviving_ = true;  // A finalizer finds what its object reaches as it was, weak or not.
  Feed feed{*this};
  for (const Finalizers::Entry& entry : dead) feed.shade(entry.object.object());
}

void Marker::review_finalizers(Generation oldest, unsigned workers) {
  measure_live_data();
  const auto revive = [&](const Finalizers::Entries& dead) {
    start_reviving(dead);
    trace(workers);
    return revived_bytes();
  };
  finalizers_.review(oldest,
                     {[&](Slot slot) { return heap_.is_unmarked(target_of(slot)); }, revive});
  trace_unclaimed_blocks(workers, never_stop);
}

bool Marker::review_old_finalizers(unsigned workers, StopRequest should_stop) {
  if (!is_reviving_) {
    const auto is_dead = [&](Slot slot) { return heap_.is_unmarked(target_of(slot)); };
    if (!finalizers_.judge_old(is_dead, should_stop)) return false;
    measure_live_data();
    start_reviving(finalizers_.dead_old());
  }
  if (!trace(workers, should_stop)) return false;
  finalizers_.end_old_review(revived_bytes());
  return trace_unclaimed_blocks(workers, should_stop);
}

bool Marker::trace_unclaimed_blocks(unsigned workers, StopRequest should_stop) {
  block_slots_.claim_rest([&](Range slots) { Feed{*this}.queue_.push_slots(slots); });
  is_reviving_ = true;
  if (!trace(workers, should_stop)) return false;
  if (mode_.is_concurrent) block_slots_ = {};
  pool_.shrink();
  return true;
}

}  // namespace tenure::gc
