#include "tracing/compactor.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <tuple>

#include "platform/sanitizer.hpp"
#include "tracing/held.hpp"

namespace tenure::gc {
namespace {

constexpr double densest_worth_moving = 0.875;
constexpr double densest_when_thorough = 0.99;

// Each chain ends in a partly filled page.
constexpr std::size_t least_pages_per_chain = 16;

// A page that pins keep this sparse stays young, so that its gaps can become areas.
constexpr double densest_left_young = 0.5;

constexpr PageState sliding = PageState::of_age(old_age).with_role(PageState::Role::copying);

std::uint64_t words_below(Address at) {
  return (std::uint64_t{1} << (at % WordBitmap::word_span / word_bytes)) - 1;
}

}  // namespace

/// Gives each block of a chain its destination, and each page the live bytes that it will have.
class Compactor::Planner {
 public:
  Planner(const Compactor& compactor, std::span<const Object> held)
      : heap_{compactor.heap_}, blocks_{compactor.blocks_}, held_{held} {}

  void plan(Chain chain) {
    for (Page* page : chain) {
      page->live_bytes = 0;
      heap_.reoccupy(*page);
      runs_.push_back({page, page->range});
      next_held_ = std::ranges::lower_bound(held_, Object::starting_at(page->range.begin));
      for (Address at = heap_.marks().find(page->range, true); at != page->range.end;) {
        const Address block = round_down(at, block_bytes);
        plan_block(*page, Range::sized(block, block_bytes));
        at = heap_.marks().find({block + block_bytes, page->range.end}, true);
      }
    }
    for (Page* page : chain) {
      const bool stays_young = page->kept_objects && page->space == Space::small &&
                               page->density() < densest_left_young && !is_crowded(*page, held_);
      const Age age = stays_young ? 0 : old_age;
      heap_.set_age(*page, age);
      heap_.set_state(*page, PageState::of_age(age).with_role(sliding.role()));
      heap_.starts().wipe(page->range);
      sanitizer::allow(page->range);
    }
  }

 private:
  /// Memory that blocks may slide into. The last run holds the block being planned, so it fits.
  struct Run {
    Page* page;
    Range room;
  };

  void plan_block(Page& page, Range range) {
    Block& block = blocks_[range.begin] = {};
    Range extent{0, 0};
    std::size_t bytes = 0;
    std::size_t alignment = word_bytes;
    heap_.marks().for_each(range, [&](Address start) {
      const Object object = Object::starting_at(start);
      const Header header = object.header();
      extent = {bytes == 0 ? start : extent.begin, start + object.size(header)};
      alignment = std::max<std::size_t>(alignment, header.type().alignment);
      bytes += extent.end - start;
      const std::uint64_t through = extent.end < range.end ? words_below(extent.end) : ~0ULL;
      block.live_words |= through & ~words_below(start);
    });
    for (Address at = range.end; at < extent.end; at += block_bytes) blocks_[at] = {};

    if (holds_a_pin(range)) {
      runs_.back().room.end = extent.begin;
      runs_.push_back({&page, {extent.end, page.range.end}});
      page.live_bytes += bytes;
      page.kept_objects = true;
      return;
    }
    if (alignment != word_bytes) bytes += pad(block, {extent.begin, range.end}, alignment);
    // The block moves by a multiple of its alignment.
    const auto lead = [&] { return (extent.begin - runs_.front().room.begin) & (alignment - 1); };
    while (runs_.front().room.size() < lead() + bytes) runs_.pop_front();
    const std::size_t taken = lead() + bytes;
    block.destination = runs_.front().room.take_front(taken).end - bytes;
    runs_.front().page->live_bytes += taken;
  }

  // Counts dead words as live, until those that go from before each aligned object are a multiple
  // of `alignment`. Returns how many bytes that adds.
  [[nodiscard]] std::size_t pad(Block& block, Range from_first, std::size_t alignment) {
    const std::size_t live_words = count_ones(block.live_words);
    heap_.marks().for_each(from_first, [&](Address start) {
      if (Object::starting_at(start).type().alignment == word_bytes) return;
      const std::uint64_t before = words_below(start) & ~words_below(from_first.begin);
      while (count_ones(before & ~block.live_words) * word_bytes % alignment != 0) {
        block.live_words |= std::bit_floor(before & ~block.live_words);
      }
    });
    return (count_ones(block.live_words) - live_words) * word_bytes;
  }

  [[nodiscard]] bool holds_a_pin(Range range) {
    const auto first = next_held_;
    while (next_held_ != held_.end() && next_held_->start() < range.end) ++next_held_;
    return next_held_ != first;
  }

  PageHeap& heap_;
  const SideTable<Block, block_bytes>& blocks_;
  std::span<const Object> held_;
  std::span<const Object>::iterator next_held_;
  Deque<Run> runs_;
};

Compactor::Compactor(PageHeap& heap, Spaces& spaces, Workers& workers, Finalizers& finalizers,
                     Marker& marker)
    : heap_{heap},
      spaces_{spaces},
      workers_{workers},
      finalizers_{finalizers},
      marker_{marker},
      blocks_{heap.tables(), Elsewhere::nothing} {}

WorkCounts Compactor::collect(RootScan& roots, std::span<const Object> held, unsigned workers,
                              bool is_thorough) {
  const List<Page*> pages = heap_.all_pages();
  marker_.cover(pages);
  heap_.remembered().blanks().look([](Address) {});  // Invariant blank-is-watched.
  mark(roots, held, workers);
  const BlockSlots block_slots = marker_.take_block_slots();
  const List<Object> pinned = block_slots.pinned_with(held);

  // Adjusting rebuilds the remembered set.
  heap_.remembered().flip();
  for (const Address granule : heap_.previously_remembered()) {
    heap_.remembered().discard_previous(granule);
  }

  List<Page*> sparse;
  List<Page*> staying;
  for (Page* page : pages) {
    page->live_bytes = marker_.take_live_bytes(*page);
    page->kept_objects = false;
    if (page->live_bytes == 0) {
      heap_.free(*page);
    } else if (page->can_move_objects() &&
               page->density() <= (is_thorough ? densest_when_thorough : densest_worth_moving)) {
      sparse.push_back(page);
    } else {
      heap_.set_age(*page, old_age);
      staying.push_back(page);
    }
  }

  const List<Chain> chains = cut_into_chains(sparse, is_thorough || workers == 1 ? 1 : 2 * workers);
  workers_.for_each_index(workers, chains.size(), [&](std::size_t index) {
    Planner{*this, pinned}.plan(chains[index]);
  });
  std::atomic<std::size_t> copied_bytes{0};
  workers_.for_each_index(workers, chains.size() + staying.size(), [&](std::size_t index) {
    if (index >= chains.size()) return adjust_in_place(*staying[index - chains.size()]);
    copied_bytes += slide(chains[index]);
  });

  const auto adjust = [&](Slot slot) { adjust_root(slot); };
  roots.precise().for_each_run([&](Range slots, PreciseRoots::Kind kind) {
    for_each_slot(slots, adjust);
    // Invariant due-or-settled: an old object that stays beside a pinned one can become young.
    if (kind == PreciseRoots::Kind::cell)
      RootCells::note_store(pointer_at<tenure_slot>(slots.begin));
  });
  roots.update_reported();
  for_each_slot(block_slots.all(), adjust);
  block_slots.write_back();
  finalizers_.end_review(adjust);

  for (Page* page : sparse) settle_slid(*page);
  for (Page* page : staying) spaces_.open(*page);
  remember_held(held, heap_);
  release_memory(blocks_.storage());
  WorkCounts work = marker_.work();
  work.copied_bytes = copied_bytes;
  return work;
}

void Compactor::mark(RootScan& roots, std::span<const Object> held, unsigned workers) {
  marker_.begin({});
  marker_.add_roots(held, roots.precise());
  marker_.add_block_slots(roots.read_blocks(Coverage::marking));
  marker_.trace(workers);
  marker_.empty_dead_ephemerons();
  marker_.review_finalizers(Generation::old, workers);
}

List<Compactor::Chain> Compactor::cut_into_chains(List<Page*>& pages, unsigned per_kind) {
  const auto kind_of = [](const Page* page) { return std::pair{page->space, page->node}; };
  // Sliding into memory that was given back would bring it in again, so such pages come last.
  std::ranges::sort(pages, {}, [&](const Page* page) {
    return std::tuple{kind_of(page), page->vacant_bytes != 0, page->range.begin};
  });
  List<Chain> chains;
  for (Chain rest = pages; !rest.empty();) {
    Chain kind{rest.begin(), std::ranges::upper_bound(rest, kind_of(rest[0]), {}, kind_of)};
    rest = rest.subspan(kind.size());
    const std::size_t length = std::max(divide_up(kind.size(), per_kind), least_pages_per_chain);
    for (; !kind.empty(); kind = kind.subspan(chains.back().size())) {
      chains.push_back(kind.first(std::min(length, kind.size())));
    }
  }
  return chains;
}

[[gnu::always_inline]] inline Object Compactor::destination_of(Object place) const {
  if (heap_.state_of(place).role() != sliding.role()) return place;
  const Block& block = blocks_[place.start()];
  const std::uint64_t below = words_below(place.start());
  if ((block.live_words & (below + 1)) == 0) [[unlikely]]
    return destination_in_earlier_block(place);
  if (block.destination == 0) return place;
  const std::size_t words = count_ones(block.live_words & below);
  return Object::starting_at(block.destination + words * word_bytes + place.start() % word_bytes);
}

// The place is in the last object of the nearest block before it that has any.
[[gnu::noinline]] Object Compactor::destination_in_earlier_block(Object place) const {
  Address end = round_down(place.start(), block_bytes);
  while (blocks_[end - 1].live_words == 0) end -= block_bytes;
  const Block& block = blocks_[end - 1];
  if (block.destination == 0) return place;
  const Address moved_end = block.destination + count_ones(block.live_words) * word_bytes;
  return Object::starting_at(moved_end + (place.start() - end));
}

// Invariant armed-or-remembered: every old slot is armed, and remembered if its target is young.
[[gnu::always_inline]] inline void Compactor::adjust_slots_of(Object object) const {
  const bool is_old = !heap_.is_young(object);
  heap_.for_each_written_slot(object, [&](Slot slot) {
    const StoredRef stored = slot.load();
    if (stored.is_immediate()) return;
    const Object target = stored.object() ? destination_of(stored.object()) : Object{};
    const StoredRef adjusted = stored.moved_to(target).armed();
    if (adjusted != stored) slot.store(adjusted);
    if (is_old && target && heap_.is_young(target)) heap_.remembered().add(slot);
  });
}

void Compactor::adjust_root(Slot slot) const {
  const StoredRef stored = slot.load();
  if (stored.is_reference()) slot.store(stored.moved_to(destination_of(stored.object())));
}

std::size_t Compactor::slide(Chain chain) const {
  std::size_t copied_bytes = 0;
  for (const Page* page : chain) {
    heap_.marks().for_each(page->range, [&](Address start) {
      const Object object = Object::starting_at(start);
      const Object moved = destination_of(object);
      if (moved != object) {
        const std::size_t bytes = object.size();
        copy_words(moved.start(), start, bytes);
        heap_.note_arrival(moved, moved.type());
        copied_bytes += bytes;
      }
      heap_.starts().set(moved.start());
      adjust_slots_of(moved);
    });
    heap_.marks().wipe(page->range);
  }
  return copied_bytes;
}

void Compactor::adjust_in_place(Page& page) const {
  heap_.adopt_marks(page, page.live_bytes);
  heap_.for_each_object(page.start_range(), [&](Object object) { adjust_slots_of(object); });
}

void Compactor::settle_slid(Page& page) const {
  if (page.live_bytes == 0) return heap_.free(page);
  page.is_walkable = false;
  heap_.set_age(page, page.age);
  if (page.space == Space::medium) {
    const Address last = *heap_.starts().find_last(page.range.begin, page.range.end - 1);
    heap_.shorten(page, Object::starting_at(last).extent().end);
  }
  heap_.clean_gaps(page);
  spaces_.open(page);
}

}  // namespace tenure::gc
