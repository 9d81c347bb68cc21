#include "heap/page_heap.hpp"

#include <algorithm>
#include <utility>

#include "base/report.hpp"
#include "platform/sanitizer.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t quarantined_pages = 64;

// A fall is deep if at least this much, and half of what was committed, has gone.
constexpr std::size_t least_deep_fall_bytes = 32 * MiB;

// The part of a gap that can be vacant. It may be empty, and then lies at the gap's end.
Range whole_system_pages_in(Range gap) {
  const std::size_t unit = std::max(vacancy_bytes, system_page_bytes());
  const Range inner{round_up(gap.begin, unit), round_down(gap.end, unit)};
  return inner.begin < inner.end ? inner : Range{gap.end, gap.end};
}

}  // namespace

void write_filler(Range unused) {
  if (unused.empty()) return;
  sanitizer::allow(Range::sized(unused.begin, header_bytes));
  Object::starting_at(unused.begin).set_header(Header::filler(unused.size()));
}

PageHeap::PageHeap(std::size_t reservation_bytes, Topology topology, bool poisons)
    : topology_{std::move(topology)},
      poisons_{poisons},
      reservation_{Mapping::reserve(reservation_bytes)},
      allocator_{range(), topology_},
      young_pages_{reservation_bytes / granule_bytes},
      old_pages_{reservation_bytes / granule_bytes} {
  // So that freeing pages never needs memory.
  quarantine_.reserve(quarantined_pages);
}

PageHeap::~PageHeap() {
  for (Node node = 0; node < topology_.node_count(); ++node) {
    sanitizer::allow(allocator_.touched(node));
  }
}

std::optional<Extent> PageHeap::take(std::size_t bytes, Node node, std::size_t headroom) {
  const std::scoped_lock lock{mutex_};
  if (bytes + headroom > free_bytes()) return std::nullopt;
  if (allocator_.committed_bytes() + bytes > ceiling()) end_quarantine();
  // So that installing the page, or changing its generation, cannot fail.
  if (!young_pages_.reserve(extents_ + 1) || !old_pages_.reserve(extents_ + 1)) return std::nullopt;
  const std::optional<Extent> extent = allocator_.take(bytes, node, ceiling());
  if (!extent) return std::nullopt;
  ++extents_;
  used_.store(used_bytes() + bytes, std::memory_order_relaxed);
  sanitizer::allow(extent->range);
  return extent;
}

Page& PageHeap::install(const Extent& extent, Space space, Age age) {
  Page& page = descriptors_[extent.range.begin];
  page = {};
  page.range = extent.range;
  page.live_bytes = extent.range.size();
  page.node = extent.node;
  page.space = space;
  page.age = age;
  starts_.wipe(page.start_range());
  set_state(page, PageState::of_age(age));
  map(page.range, &page);
  const std::scoped_lock lock{mutex_};
  enrol(page);
  return page;
}

void PageHeap::free(std::span<Page* const> pages) {
  for (Page* page : pages) {
    const Range granules = page->range;
    if (!page->is_young()) remembered_.forget(granules);
    if (page->space == Space::large) remembered_.blanks().forget(*page);
    if (page->vacant_bytes != 0) reoccupy(*page);
    set_state(*page, PageState::of_age(old_age));
    map(granules, nullptr);
    poison(granules);
  }
  const std::scoped_lock lock{mutex_};
  for (Page* page : pages) {
    strike(*page);
    --extents_;
    retire(page->range);
  }
}

void PageHeap::shorten(Page& page, Address top) {
  const Range tail{round_up(top, granule_bytes), page.range.end};
  if (tail.empty()) return;
  reoccupy(page);
  map(tail, nullptr);
  poison(tail);
  const std::scoped_lock lock{mutex_};
  strike(page);
  page.range.end = tail.begin;
  enrol(page);
  retire(tail);
}

void PageHeap::vacate_gaps(Page& page) {
  // The fillers of a walkable page must stay.
  if (page.is_walkable || std::exchange(page.is_surveyed, true)) return;
  std::unique_lock lock{mutex_, std::defer_lock};
  std::size_t vacant_bytes = 0;
  // Only the objects beside a stretch with no start bits are read.
  for (Address at = page.range.begin; at < page.range.end;) {
    const Address next = starts_.find({at, page.range.end}, true);
    if (next - at >= vacancy_bytes) {
      const std::optional<Address> last = starts_.find_last(page.range.begin, at);
      const Address begin = last ? end_of(page, Object::starting_at(*last)) : page.range.begin;
      if (const Range gap = whole_system_pages_in({begin, next}); !gap.empty()) {
        if (!lock) lock.lock();
        allocator_.vacate(gap, page.generation());
        vacant_bytes += gap.size();
      }
    }
    at = round_down(next, vacancy_bytes) + vacancy_bytes;
  }
  if (lock) set_vacant_bytes(page, vacant_bytes);
}

void PageHeap::vacate(Page& page, std::span<const Range> gaps) {
  const std::scoped_lock lock{mutex_};
  std::size_t vacant_bytes = 0;
  for (const Range gap : gaps) {
    const Range whole = whole_system_pages_in(gap);
    if (!whole.empty()) allocator_.vacate(whole, Generation::old);
    vacant_bytes += whole.size();
  }
  set_vacant_bytes(page, vacant_bytes);
}

void PageHeap::reoccupy(Page& page) {
  page.is_surveyed = false;
  if (page.vacant_bytes == 0) return;
  const std::scoped_lock lock{mutex_};
  end_vacancy(page);
}

bool PageHeap::try_reoccupy(Page& page, std::size_t headroom) {
  const std::scoped_lock lock{mutex_};
  if (page.vacant_bytes + headroom > free_bytes()) return false;
  end_vacancy(page);
  allocator_.uncommit_down_to(round_up(ceiling(), huge_page_bytes));
  return true;
}

void PageHeap::end_vacancy(Page& page) {
  allocator_.reoccupy(page.range);
  set_vacant_bytes(page, 0);
  page.is_surveyed = false;
}

void PageHeap::set_vacant_bytes(Page& page, std::size_t bytes) {
  const std::size_t before = std::exchange(page.vacant_bytes, bytes);
  used_.store(used_bytes() + before - bytes, std::memory_order_relaxed);
  if (!page.is_young()) old_.store(old_bytes() + before - bytes, std::memory_order_relaxed);
}

void PageHeap::retire(Range granules) {
  used_.store(used_bytes() - granules.size(), std::memory_order_relaxed);
  if (!poisons_) return allocator_.give_back(granules);
  if (quarantine_.size() == quarantined_pages) {
    allocator_.give_back(quarantine_.front());
    quarantine_.erase(quarantine_.begin());
  }
  quarantine_.push_back(granules);
}

void PageHeap::end_quarantine() {
  for (const Range granules : quarantine_) allocator_.give_back(granules);
  quarantine_.clear();
}

void PageHeap::enrol(Page& page) {
  roster_of(page).add(page);
  if (!page.is_young()) old_.store(old_bytes() + page.used_bytes(), std::memory_order_relaxed);
}

void PageHeap::strike(Page& page) {
  roster_of(page).remove(page);
  if (!page.is_young()) old_.store(old_bytes() - page.used_bytes(), std::memory_order_relaxed);
}

void PageHeap::map(Range granules, Page* page) {
  for (Address at = granules.begin; at < granules.end; at += granule_bytes) {
    store_release(page_table_[at], page);  // Publishes the descriptor.
  }
}

void PageHeap::set_age(Page& page, Age age) {
  set_state(page, PageState::of_age(age));
  if (page.is_young() == (age != old_age)) {
    page.age = age;
    return;
  }
  const std::scoped_lock lock{mutex_};
  strike(page);
  page.age = age;
  enrol(page);
}

void PageHeap::set_state(const Page& page, PageState state) {
  for (Address at = page.range.begin; at < page.range.end; at += granule_bytes) {
    store_relaxed(states_[at], state.bits());
  }
}

List<Page*> PageHeap::pages(Generation generation, std::size_t skipping) const {
  const std::scoped_lock lock{mutex_};
  const std::span roster = (generation == Generation::young ? young_pages_ : old_pages_).pages();
  return {roster.begin() + static_cast<std::ptrdiff_t>(skipping), roster.end()};
}

List<Page*> PageHeap::all_pages() const {
  const std::scoped_lock lock{mutex_};
  List<Page*> all{old_pages_.pages().begin(), old_pages_.pages().end()};
  all.insert(all.end(), young_pages_.pages().begin(), young_pages_.pages().end());
  return all;
}

Object PageHeap::object_in(const Page& page, Address address) {
  const std::optional<Address> known =
      starts_.find_last(page.range.begin, std::min(address, page.start_range().end - 1));
  if (!page.is_walkable) {
    const Object object = known ? Object::starting_at(*known) : Object{};
    return object && object.extent().contains(address) ? object : Object{};
  }
  const Object object = Object::starting_at(walk(known.value_or(page.range.begin), address));
  return object.header().is_filler() ? Object{} : object;
}

// Returns the start of the object or filler that covers `goal`. The bits that it sets on the way
// spare the next search this walk.
Address PageHeap::walk(Address start, Address goal) {
  WordBitmap::Batch passed{starts_};
  for (Address next = step_over(start); next <= goal; next = step_over(start)) {
    TENURE_CHECK(next > start, "a page cannot be walked: something overwrote an object's header");
    passed.set(start = next);
  }
  return start;
}

// Only the objects of an area lack start bits. An area has one at its own start, and whoever can
// see an object can see the headers before it there, so a walk meets nothing unfinished.
Object PageHeap::holder_of(Object place) {
  constexpr std::string_view stray =
      "a slot or an argument does not point into a live object; a "
      "Root is probably missing, and --verify can say where";
  const Address at = place.start();
  const Page* page = page_at(at);
  TENURE_CHECK(page != nullptr, stray);
  const bool has_areas = page->space == Space::small && load_acquire(page->is_walkable);
  const std::optional<Address> known = page->space == Space::large
                                           ? page->large_object_start()
                                           : starts_.find_last(page->range.begin, at);
  TENURE_CHECK(known, stray);
  if (*known == at) return place;
  const Object holder = Object::starting_at(has_areas ? walk(*known, at) : *known);
  if (holder != place) Stamp::distrust();
  return holder;
}

Object PageHeap::holder_of_argument(Object place) {
  if (place.apparent_header().is_stamped()) return place;
  const Page* page = page_at(place.start());
  if (page == nullptr || page->space != Space::small) return holder_of(place);
  if (place.start() % word_bytes == 0 && starts_.test(place.start())) return place;
  std::unique_lock lock{walk_mutex_of(*page), std::defer_lock};
  if (load_acquire(page->is_walkable)) lock.lock();
  return holder_of(place);
}

Object PageHeap::holder_of_marked(Object place) {
  const Object holder = holder_of(place);
  if (holder != place) marks_.clear(Range::sized(place.start(), word_bytes));
  return holder;
}

void PageHeap::for_each_gap(const Page& page, FunctionRef<void(Range)> visit) const {
  Address covered = page.range.begin;
  for_each_object(page.start_range(), [&](Object object) {
    if (covered < object.start()) visit({covered, object.start()});
    covered = end_of(page, object);
  });
  if (covered < page.range.end) visit({covered, page.range.end});
}

Range PageHeap::next_occupied_gap(const Page& page, Range& rest) const {
  const Range gap{rest.begin, starts_.find(rest, true)};
  if (gap.empty()) {
    rest.begin = end_of(page, Object::starting_at(rest.begin));
    return {};
  }
  const Range vacant = whole_system_pages_in(gap);
  rest.begin = vacant.end;
  return {gap.begin, vacant.begin};
}

void PageHeap::adopt_marks(Page& page, std::size_t live_bytes) {
  {
    std::unique_lock lock{walk_mutex_of(page), std::defer_lock};
    if (page.is_walkable) lock.lock();
    starts_.copy_from(marks_, page.start_range());
    store_release(page.is_walkable, false);
  }
  marks_.wipe(page.start_range());
  page.is_surveyed = false;
  page.live_bytes = live_bytes;
  if (page.space == Space::large && live_bytes == 0) remembered_.blanks().forget(page);
  clean_gaps(page);
}

void PageHeap::clean_gaps(Page& page) {
  const bool was_vacant = page.vacant_bytes != 0;
  if (poisons_) reoccupy(page);
  const bool has_remembered = !page.is_young() && remembered_.may_have_slots_in(page.range);
  if (!has_remembered && !poisons_ && !sanitizer::present()) return;
  for_each_gap(page, [&](Range gap) {
    if (has_remembered) remembered_.forget(gap);
    poison(gap);
  });
  // Others have been using that room, so the heap may not have it to spare.
  if (poisons_ && was_vacant) vacate_gaps(page);
}

void PageHeap::poison(Range dead) const {
  if (poisons_) {
    sanitizer::allow(dead);
    std::fill_n(pointer_at<std::uintptr_t>(dead.begin), dead.size() / word_bytes, poison_word);
  }
  sanitizer::forbid(dead);
}

List<Address> PageHeap::previously_remembered() {
  remembered_.add_touched_blanks();
  List<Address> granules;
  const std::scoped_lock lock{mutex_};
  for (Node node = 0; node < topology_.node_count(); ++node) {
    remembered_.list_previous(allocator_.touched(node), granules);
  }
  return granules;
}

std::size_t PageHeap::committed_bytes() const {
  const std::scoped_lock lock{mutex_};
  return allocator_.committed_bytes();
}

bool PageHeap::commit_spare(Node node, std::size_t limit) {
  std::unique_lock lock{mutex_};
  if (allocator_.committed_bytes() + huge_page_bytes > limit) return false;
  // Taken meanwhile, so that no other thread faults it in too.
  const std::optional<Range> spare = allocator_.take_spare(node, ceiling());
  if (!spare) return false;
  lock.unlock();
  populate(*spare);
  lock.lock();
  allocator_.give_back(*spare);
  return true;
}

void PageHeap::uncommit_down_to(std::size_t bytes) {
  // In steps, since threads need the lock to allocate.
  constexpr std::size_t step_bytes = huge_page_bytes;
  std::unique_lock lock{mutex_};
  const std::size_t before = allocator_.committed_bytes();
  if (before <= bytes && bytes != 0) return;
  end_quarantine();
  for (std::size_t goal = before; goal > bytes;) {
    goal = std::max(bytes, saturating_subtract(goal, step_bytes));
    allocator_.uncommit_down_to(goal);
    if (allocator_.committed_bytes() > goal) break;
    mutex_.let_waiters_pass();
  }
  const std::size_t after = allocator_.committed_bytes();
  if (after < before) allocator_.release_tables();
  peak_committed_ = std::max({peak_committed_, before, after});
  if (bytes != 0 && peak_committed_ - after < std::max(after, least_deep_fall_bytes)) return;
  peak_committed_ = after;
  allocator_.close_unused_ends();
  young_pages_.shrink();
  old_pages_.shrink();
  lock.unlock();
  reserve::release_spares();
  release_free_malloc_memory();
}

}  // namespace tenure::gc
