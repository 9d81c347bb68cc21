#include "tracing/evacuator.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "platform/zeroing.hpp"
#include "tracing/held.hpp"

namespace tenure::gc {

using Role = PageState::Role;

namespace {

// A worker frees this many under one lock. Two such batches are worth waking another for.
constexpr std::size_t pages_per_batch = 32;

// Where an object is, once its header says that it was copied or stays.
Object settled(Object object, Header header) {
  return header.is_forwarded() ? Object::starting_at(header.forwarded_start()) : object;
}

}  // namespace

/// One worker's part in an evacuation.
template <Sharing sharing>
class Evacuator::Hand {
 public:
  Hand(Evacuator& evacuator, unsigned worker)
      : evacuator_{evacuator},
        heap_{evacuator.heap_},
        marks_{heap_.marks()},
        starts_{heap_.starts()},
        targets_{evacuator.targets_[worker]},
        sheet_{evacuator.tally_.sheet(worker)},
        fail_every_{evacuator.fail_every_},
        finds_{evacuator.ephemerons_},
        queue_{evacuator.pool_, worker} {}
  Hand(const Hand&) = delete;
  Hand& operator=(const Hand&) = delete;
  ~Hand() {
    const std::scoped_lock lock{evacuator_.mutex_};
    evacuator_.outcome_.work += work_;
    evacuator_.outcome_.unmoved_bytes += unmoved_bytes_;
  }

  [[nodiscard]] WorkQueue& queue() { return queue_; }

  /// For an object that must not move. It comes before all copying.
  void hold(Object object) {
    const PageState state = heap_.state_of(object);
    if (state.role() != Role::copying) return keep_alive(object, state);
    object.set_header(object.header().staying(true));
    leave_behind(object);
  }

  /// Invariant armed-or-remembered: every old slot that is visited ends up armed, and remembered
  /// again if its target is still young.
  /// `source` is where the slot's object was before this pause, for a fixed slot.
  template <bool is_old>
  [[gnu::always_inline]] void visit(Slot slot, Address source = 0) {
    const StoredRef stored = slot.load();
    if (stored.is_immediate()) return;
    if (const Object target = stored.object()) {
      const PageState state = heap_.state_of(target);
      if (state.role() == Role::copying)
        return queue_copy(Task::follow(slot, is_old), source, target);
      keep_alive(target, state);
      if (is_old && state.is_young()) heap_.remembered().add<sharing>(slot);
      if (is_old && state.role() == Role::candidate)
        evacuator_.job_.candidates->record(slot, target);
    }
    if (is_old) slot.store(stored.armed());
  }

  void sort_ephemerons() {
    work_.ephemeron_steps += evacuator_.ephemerons_.sort(
        [&](Object key) { return !evacuator_.was_reached(key); },
        [&](EphemeronObject ephemeron) { keep(ephemeron); }, never_stop);
  }

  void empty_dead_ephemerons() {
    evacuator_.ephemerons_.empty_the_dead([&](Object key) { return !evacuator_.was_reached(key); },
                                          [&](EphemeronObject ephemeron) { keep(ephemeron); });
  }

  [[gnu::always_inline]] static void prefetch(Task task) {
    const bool follows =
        task.kind() == Task::Kind::young_slot || task.kind() == Task::Kind::old_slot;
    if (!follows) return prefetch_object(task.address());
    // Its neighbours are copied at once, with no time to fetch them.
    const Address start = task.slot().load().object().start();
    for (Address at = start - cache_line_bytes; at <= start + cache_line_bytes;
         at += cache_line_bytes) {
      __builtin_prefetch(pointer_at(at), 1);
    }
  }

  [[gnu::always_inline]] void process(Task task) {
    if (task.is_long()) [[unlikely]]
      return process_long(task);
    if (task.kind() != Task::Kind::object) {
      return follow(task.slot(), task.kind() == Task::Kind::old_slot);
    }
    const Object object = task.object();
    const Header header = object.apparent_header();
    if (!header.is_stamped()) [[unlikely]] {
      if (passes_mark_on(object)) return;
    }
    const std::size_t bytes = object.size(header);
    sheet_.add(object, bytes);
    unmoved_bytes_ += bytes;
    if (evacuator_.block_slots_.has_owners()) [[unlikely]]
      follow_containers_of(object);
    scan(object, header, !heap_.is_young(object), object.start());
  }

 private:
  static constexpr std::size_t neighbour_bytes = 128;

  [[gnu::noinline]] void process_long(Task task) {
    if (task.kind() == Task::Kind::granule) {
      heap_.remembered().drain_previous(task.address(), [&](Slot slot) {
        ++work_.remembered_slots;
        visit<true>(slot);
      });
    } else if (heap_.is_in_old_page(Slot{task.slots().begin})) {
      visit_run<true>(task);
    } else {
      visit_run<false>(task);
    }
  }

  template <bool is_old>
  [[gnu::always_inline]] void visit_run(Task task) {
    const auto visit_one = [&](Slot slot) { visit<is_old>(slot); };
    if (task.kind() == Task::Kind::elements) return task.for_each_slot_in_part(visit_one);
    heap_.for_each_written_slot(task.slots(), visit_one);
  }

  // Objects that were made together are used together, so neighbours are copied one after another.
  [[gnu::always_inline]] void queue_copy(Task task, Address source, Object target) {
    const std::uintptr_t step = target.start() - source;
    if (step + neighbour_bytes > 2 * neighbour_bytes) return queue_.push(task);
    __builtin_prefetch(pointer_at(target.start() + 4 * step), 1);
    queue_.push_next(task);
  }

  [[gnu::always_inline]] void keep_alive(Object object, PageState state) {
    if (state.role() == Role::staying && marks_.claim<sharing>(object.start())) {
      queue_.push(Task::scan(object));
    }
  }

  [[nodiscard, gnu::noinline]] bool passes_mark_on(Object place) {
    const Object holder = heap_.holder_of_marked(place);
    if (holder != place) keep_alive(holder, heap_.state_of(holder));
    return holder != place;
  }

  [[gnu::always_inline]] void scan(Object object, Header header, bool is_old, Address source) {
    ++work_.traced_objects;
    if constexpr (sharing == Sharing::exclusive) {
      if (evacuator_.ephemerons_.any_waits()) [[unlikely]]
        release_ephemerons_of(Object::starting_at(source));
    }
    if (!header.has_slots()) return;
    const Type& type = header.type();
    if (type.is_ephemeron) [[unlikely]]
      return discover(EphemeronObject{object});
    if (is_old) {
      for_each_fixed_slot(object, type, [&](Slot slot) { visit<true>(slot, source); });
    } else {
      for_each_fixed_slot(object, type, [&](Slot slot) { visit<false>(slot, source); });
    }
    queue_.push_elements(object, type);
  }

  [[gnu::noinline]] void discover(EphemeronObject ephemeron) {
    ++work_.ephemeron_steps;
    const Object key = ephemeron.key().load().object();
    if (!key || evacuator_.is_reviving_ || evacuator_.was_reached(key)) return keep(ephemeron);
    finds_.add(ephemeron, ephemeron.value().load().is_reference());
  }

  [[gnu::noinline]] void release_ephemerons_of(Object key) {
    evacuator_.ephemerons_.release(key, [&](EphemeronObject ephemeron) { keep(ephemeron); });
  }

  [[gnu::noinline]] void follow_containers_of(Object owner) {
    queue_.push_slots(evacuator_.block_slots_.claim(owner));
  }

  void keep(EphemeronObject ephemeron) {
    const bool is_old = heap_.is_in_old_page(ephemeron.key());
    for (const Slot slot : {ephemeron.key(), ephemeron.value()}) {
      is_old ? visit<true>(slot) : visit<false>(slot);
    }
  }

  [[gnu::always_inline]] void follow(Slot slot, bool is_old) {
    const StoredRef stored = slot.load();
    const Object moved = move(stored.object());
    slot.store(is_old ? stored.moved_to(moved).armed() : stored.moved_to(moved));
    if (is_old && heap_.is_young(moved)) heap_.remembered().add<sharing>(slot);
  }

  // Invariant stamp-or-look-up. An object that has the stamp needs no padding.
  [[nodiscard, gnu::always_inline]] Object move(Object place) {
    const Header word = place.apparent_header();
    if (word.is_stamped()) [[likely]]
      return evacuate(place, word, word_bytes);
    const bool was_copied = word.looks_forwarded() && place.start() % word_bytes == 0 &&
                            heap_.page_at(word.forwarded_start()) != nullptr;
    return was_copied ? settled(place, word) : move_holder_of(place);
  }

  [[nodiscard, gnu::noinline]] Object move_holder_of(Object place) {
    const Object holder = heap_.holder_of(place);
    const Header header = holder.header();
    const std::size_t alignment = header.is_forwarded() ? word_bytes : header.type().alignment;
    return place.moved_with(holder, evacuate(holder, header, alignment));
  }

  // Invariant single-copy: the worker that replaces the header is the only one to copy and scan the
  // object. The others need only the address, so they do not wait for the bytes.
  [[nodiscard, gnu::always_inline]] Object evacuate(Object object, Header header,
                                                    std::size_t alignment) {
    if (header.is_forwarded() || header.stays()) return settled(object, header);
    const std::size_t bytes = object.size(header);
    const PageState state = heap_.state_of(object);
    const bool must_fail = fail_every_ != 0 && ++copies_ % fail_every_ == 0;
    CopyTarget* target = must_fail ? nullptr
                                   : targets_.find(bytes, alignment, heap_.node_of(object.start()),
                                                   state.destination());
    if (target == nullptr) [[unlikely]]
      return fail_to_copy(object, header);

    const Object copy = Object::starting_at(target->next(alignment));
    if (!object.replace_header<sharing>(header, header.forwarding_to(copy.start()))) {
      return settled(object, header);
    }
    target->room.begin = copy.start() + bytes;
    copy.set_header(header);
    copy_words(copy.payload(), object.payload(), bytes - header_bytes);
    starts_.set(copy.start());
    heap_.note_arrival(copy, header.type());
    sheet_.add(object, bytes);
    work_.copied_bytes += bytes;
    scan(copy, header, state.destination() == old_age, object.start());
    return copy;
  }

  [[nodiscard, gnu::noinline]] Object fail_to_copy(Object object, Header header) {
    if (!object.replace_header<sharing>(header, header.staying(true)))
      return settled(object, header);
    leave_behind(object);
    return object;
  }

  void leave_behind(Object object) {
    store_relaxed(heap_.page_at(object.start())->kept_objects, true);
    marks_.claim<sharing>(object.start());
    queue_.push(Task::scan(object));
  }

  Evacuator& evacuator_;
  PageHeap& heap_;
  WordBitmap marks_;
  WordBitmap starts_;
  CopyTargets& targets_;
  LiveTally::Sheet sheet_;
  std::size_t fail_every_;
  std::size_t copies_ = 0;
  std::size_t unmoved_bytes_ = 0;
  WorkCounts work_;
  PendingEphemerons::Finds finds_;
  WorkQueue queue_;
};

Evacuator::Evacuator(const Plan& plan, PageHeap& heap, Workers& workers, Finalizers& finalizers)
    : heap_{heap},
      workers_{workers},
      finalizers_{finalizers},
      fail_every_{plan.checks.fail_copy_every},
      pool_{plan.reserve_heap_bytes / word_bytes, workers.limit()},
      tally_{heap.tables(), workers.limit()} {
  while (targets_.size() < workers.limit()) targets_.emplace_back(heap_);
}

Evacuator::Outcome Evacuator::evacuate(RootScan& roots, std::span<const Object> held,
                                       const Job& job) {
  const bool is_mixed = std::ranges::any_of(
      job.pages, [](const Condemned& condemned) { return !condemned.page->is_young(); });
  job_ = job;
  tally_.expect(job.workers);

  for (const Condemned& condemned : job.pages) condemn(condemned);
  const auto spend_on_roots = [&](auto work) {
    const Instant start = Clock::now();
    work();
    outcome_.roots.time += Clock::now() - start;
  };
  spend_on_roots([&] {
    block_slots_ = roots.read_blocks(Coverage::condemned);
    keep_crowded_pages_in_place();
    add_roots(roots, held);
  });
  trace();
  // Before any finalizer's object is revived. The keys that live on still need their new addresses.
  Hand<Sharing::exclusive>{*this, 0}.empty_dead_ephemerons();
  trace();
  review_finalizers(is_mixed ? Generation::old : Generation::young);
  finish_block_slots();
  spend_on_roots([&] { roots.update_reported(); });

  for (CopyTargets& targets : targets_) targets.settle();
  settle_pages();
  spend_on_roots([&] {
    outcome_.roots.slots += std::min(remember_held(held, heap_), outcome_.work.remembered_slots);
  });
  finalizers_.end_review();
  pool_.shrink();
  return std::exchange(outcome_, {});
}

// From here on, a page's state gives the generation that its objects end up in if they stay.
void Evacuator::condemn(const Condemned& condemned) {
  Page& page = *condemned.page;
  const Age age = condemned.role == Role::staying ? condemned.destination : page.age;
  heap_.set_state(page, PageState::of_age(age).with_role(condemned.role, condemned.destination));
  page.kept_objects = false;
}

// What stays behind on a page does not age. That suits the few and brief pins of stacks, but those
// of a container would be traced by every young pause.
void Evacuator::keep_crowded_pages_in_place() {
  for (Condemned& condemned : job_.pages) {
    if (condemned.page->is_young() && is_crowded(*condemned.page, block_slots_.pinned())) {
      condemned.role = Role::staying;
      condemn(condemned);
    }
  }
}

void Evacuator::add_roots(RootScan& roots, std::span<const Object> held) {
  Hand<Sharing::exclusive> hand{*this, 0};
  for (const Object object : held) hand.hold(object);
  for (const Object object : block_slots_.pinned()) {
    if (heap_.state_of(object).role() == Role::copying && !object.header().stays())
      hand.hold(object);
  }
  hand.queue().push_slots(block_slots_.roots());
  heap_.remembered().flip();
  for (const Address granule : heap_.previously_remembered()) {
    // The live slots of a condemned page are found by tracing, at their new addresses.
    if (heap_.state_at(granule).role() == Role::copying) {
      heap_.remembered().discard_previous(granule);
    } else {
      hand.queue().push(Task::remembered(granule));
    }
  }
  roots.precise().for_each_due_run(heap_, [&](Range slots, PreciseRoots::Kind kind) {
    hand.queue().push_slots(slots);
    if (kind == PreciseRoots::Kind::reported) outcome_.roots.slots += slots.size() / word_bytes;
  });
}

void Evacuator::trace() {
  const auto drain = [](auto&& hand) { hand.queue().drain(hand, never_stop); };
  while (pool_.has_work() || ephemerons_.needs_sorting()) {
    if (!pool_.has_work()) {
      Hand<Sharing::exclusive>{*this, 0}.sort_ephemerons();
    } else if (job_.workers == 1 || ephemerons_.any_waits()) {
      drain(Hand<Sharing::exclusive>{*this, 0});
    } else {
      workers_.run(job_.workers, [&](unsigned worker) {
        drain(Hand<Sharing::shared>{*this, worker});
      });
    }
  }
}

void Evacuator::finish_block_slots() {
  block_slots_.claim_rest([&](Range slots) {
    Hand<Sharing::exclusive>{*this, 0}.queue().push_slots(slots);
  });
  is_reviving_ = true;
  trace();
  is_reviving_ = false;
  std::exchange(block_slots_, {}).write_back();
}

bool Evacuator::was_reached(Object object) const {
  switch (heap_.state_of(object).role()) {
    case Role::copying: return object.header().is_forwarded() || object.header().stays();
    case Role::staying: return heap_.marks().test(object.start());
    default: return true;
  }
}

void Evacuator::review_finalizers(Generation oldest) {
  const auto is_dead = [&](Slot slot) {
    const StoredRef stored = slot.load();
    if (!was_reached(stored.object())) return true;
    if (heap_.state_of(stored.object()).role() == Role::copying) {
      slot.store(stored.moved_to(settled(stored.object(), stored.object().header())));
    }
    return false;
  };
  finalizers_.review(oldest,
                     {is_dead, [&](const Finalizers::Entries& dead) { return revive(dead); }});
}

std::size_t Evacuator::revive(const Finalizers::Entries& dead) {
  const auto surviving_bytes = [&] { return outcome_.work.copied_bytes + outcome_.unmoved_bytes; };
  const std::size_t before = surviving_bytes();
  {
    Hand<Sharing::exclusive> hand{*this, 0};
    for (const Finalizers::Entry& entry : dead) hand.visit<false>(entry.slot());
  }
  is_reviving_ = true;  // A finalizer finds what its object reaches as it was, weak or not.
  trace();
  is_reviving_ = false;
  return surviving_bytes() - before;
}

void Evacuator::settle_pages() {
  const std::size_t batches = divide_up(job_.pages.size(), pages_per_batch);
  const auto workers = static_cast<unsigned>(std::min<std::size_t>(job_.workers, batches / 2));
  workers_.for_each_index(workers, batches, [&](std::size_t batch) {
    const std::span rest = job_.pages.subspan(batch * pages_per_batch);
    std::array<Page*, pages_per_batch> emptied;
    std::size_t count = 0;
    for (Condemned& condemned : rest.first(std::min(rest.size(), pages_per_batch))) {
      if (settle(condemned)) emptied[count++] = condemned.page;
    }
    heap_.free(std::span{emptied}.first(count));
  });
  for (const Condemned& condemned : job_.pages) {
    if (condemned.has_gaps) outcome_.pages_with_gaps.push_back(condemned.page);
    if (condemned.before.is_young() && condemned.destination == old_age) {
      outcome_.work.promoted_bytes += condemned.live_bytes - condemned.left_behind_bytes;
    }
  }
}

// Says whether the page is empty.
bool Evacuator::settle(Condemned& condemned) {
  Page& page = *condemned.page;
  condemned.live_bytes = tally_.take(page);
  if (condemned.role == Role::staying && condemned.live_bytes != 0) {
    heap_.adopt_marks(page, condemned.live_bytes);
    heap_.set_age(page, condemned.destination);
    // The gaps of a small page are left for the next pause to squeeze out.
    condemned.has_gaps = page.space != Space::small;
    return false;
  }
  if (!page.kept_objects) return true;
  keep_what_stayed(page);
  condemned.left_behind_bytes = page.live_bytes;
  condemned.has_gaps = true;
  return false;
}

void Evacuator::keep_what_stayed(Page& page) {
  std::size_t kept_bytes = 0;
  heap_.marks().for_each(page.range, [&](Address start) {
    const Object object = Object::starting_at(start);
    object.set_header(object.header().staying(false));
    kept_bytes += object.size();
  });
  heap_.adopt_marks(page, kept_bytes);
  heap_.set_age(page, page.age);
}

void Evacuator::drop_targets() {
  for (CopyTargets& targets : targets_) targets.drop_all();
}

}  // namespace tenure::gc
