#include "tracing/marker.hpp"

namespace tenure::gc {

/// One worker's part in a marking.
template <Sharing sharing, bool heals>
class Marker::Hand : Feed {
 public:
  Hand(Marker& marker, unsigned worker)
      : Feed{marker, worker}, marker_{marker}, sheet_{marker.tally_.sheet(worker)} {}
  Hand(const Hand&) = delete;
  Hand& operator=(const Hand&) = delete;
  ~Hand() {
    const std::scoped_lock lock{marker_.mutex_};
    marker_.discovered_.take_all_from(discovered_);
    marker_.weak_.take_all_from(weak_);
    marker_.work_ += work_;
  }

  void drain(StopRequest should_stop) { queue_.drain(*this, should_stop); }

  /// Follows the discovered ephemerons whose keys have been marked since. The others wait.
  void sort_discovered(StopRequest should_stop) {
    for (unsigned count = 1; !marker_.discovered_.empty(); ++count) {
      const EphemeronObject ephemeron = marker_.discovered_.pop();
      if (heap_.is_unmarked(ephemeron.key().load().object())) {
        ++work_.ephemeron_steps;
        marker_.waiting_.add(ephemeron);
      } else {
        follow_value(ephemeron);
      }
      if (count % 256 == 0 && should_stop()) return;
    }
  }

  static void prefetch(Task task) { prefetch_object(task.address()); }

  [[gnu::always_inline]] void process(Task task) {
    if (task.kind() == Task::Kind::object) [[likely]] {
      scan(task.object());
    } else {
      process_long(task);
    }
  }

 private:
  [[gnu::noinline]] void process_long(Task task) {
    if (task.kind() == Task::Kind::slots) {
      const bool is_old = heap_.is_in_old_page(Slot{task.slots().begin});
      return for_each_slot(task.slots(), [&](Slot slot) { visit(slot, is_old); });
    }
    heap_.remembered().drain_previous(task.address(), [&](Slot slot) {
      ++work_.remembered_slots;
      visit(slot, true);
    });
  }

  [[gnu::always_inline]] void scan(Object object) {
    const Header header = object.header();
    sheet_.add(object, object.size(header));
    ++work_.traced_objects;
    if (!marker_.waiting_.empty()) [[unlikely]]
      release_values_of(object);
    if (!header.has_slots()) return;
    const Type& type = header.type();
    const bool is_old = heals && !heap_.is_young(object);
    if (type.is_ephemeron && marker_.mode_.empties_weak_references) [[unlikely]] {
      return discover(EphemeronObject{object}, is_old);
    }
    for_each_fixed_slot(object, type, [&](Slot slot) { visit(slot, is_old); });
    queue_.push_slots(object.element_slots(type));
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
    if (key && heap_.is_unmarked(key)) {
      (value ? discovered_ : weak_).push(ephemeron);
    } else if (value) {
      shade<sharing>(value);
    }
  }

  [[gnu::noinline]] void release_values_of(Object key) {
    marker_.waiting_.release(key, [&](EphemeronObject ephemeron) { follow_value(ephemeron); });
  }

  void follow_value(EphemeronObject ephemeron) {
    ++work_.ephemeron_steps;
    visit(ephemeron.value(), heap_.is_in_old_page(ephemeron.value()));
  }

  Marker& marker_;
  LiveTally::Sheet sheet_;
  EphemeronList discovered_;
  EphemeronList weak_;
  WorkCounts work_;
};

Marker::Marker(Runtime& runtime)
    : heap_{runtime.heap()},
      workers_{runtime.workers()},
      pool_{runtime.largest_heap_bytes() / min_object_bytes, workers_.limit()},
      tally_{heap_.range(), workers_.limit()} {}

void Marker::cover(std::span<Page* const> pages) {
  for (const Page* page : pages)
    heap_.set_state(*page, heap_.state_at(page->range.begin).marking());
}

void Marker::begin(const Mode& mode) {
  mode_ = mode;
  work_ = {};
}

template <class Body>
void Marker::with_hand(unsigned workers, unsigned worker, Body body) {
  if (mode_.healer) return body(Hand<Sharing::shared, true>{*this, worker});
  if (mode_.is_concurrent || workers > 1) return body(Hand<Sharing::shared, false>{*this, worker});
  body(Hand<Sharing::exclusive, false>{*this, worker});
}

bool Marker::trace(unsigned workers, StopRequest should_stop) {
  tally_.expect(workers);
  while (pool_.has_work() || !discovered_.empty()) {
    if (pool_.has_work()) {
      const unsigned count = waiting_.empty() ? workers : 1;
      workers_.run(count, [&](unsigned worker) {
        with_hand(count, worker, [&](auto&& hand) { hand.drain(should_stop); });
      });
      pool_.resume();
    } else {
      with_hand(1, 0, [&](auto&& hand) { hand.sort_discovered(should_stop); });
    }
    if (should_stop()) break;
  }
  return !pool_.has_work() && discovered_.empty();
}

void Marker::empty_dead_ephemerons() {
  EphemeronList doubtful = waiting_.take_all();
  doubtful.take_all_from(weak_);
  while (!doubtful.empty()) {
    const EphemeronObject ephemeron = doubtful.pop();
    if (!heap_.is_unmarked(ephemeron.key().load().object())) continue;
    ephemeron.key().store(armed_null);
    ephemeron.value().store(armed_null);
  }
}

Object Marker::target_of(Slot slot) const {
  return mode_.healer ? mode_.healer->repair(slot, false) : slot.load().object();
}

Finalizers::Entries Marker::revive(Finalizers::Entries& entries, unsigned workers) {
  Finalizers::Entries dead =
      extract_if(entries, [&](Slot slot) { return heap_.is_unmarked(target_of(slot)); });
  {
    Feed feed{*this};
    for (const Finalizers::Entry& entry : dead) feed.shade(entry.object.object());
  }
  // A finalizer finds what its object reaches as it was, weak references included.
  mode_.empties_weak_references = false;
  trace(workers);
  pool_.shrink();
  return dead;
}

}  // namespace tenure::gc
