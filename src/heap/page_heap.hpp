#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "heap/object.hpp"
#include "heap/page.hpp"
#include "heap/page_allocator.hpp"
#include "heap/remembered_set.hpp"
#include "heap/roster.hpp"
#include "heap/side_table.hpp"
#include "heap/size_classes.hpp"
#include "platform/polite_mutex.hpp"

namespace tenure::gc {

/// The heap's pages and the tables that describe them. It fails when it is full, and never
/// collects. Any thread may add and free pages; a page's descriptor belongs to whoever is working
/// on it.
class PageHeap {
 public:
  /// `poisons` has dead objects overwritten. Throws std::bad_alloc.
  PageHeap(std::size_t reservation_bytes, Topology topology, bool poisons);
  PageHeap(const PageHeap&) = delete;
  PageHeap& operator=(const PageHeap&) = delete;
  ~PageHeap();

  /// Takes memory for a page, unless that would leave less than `headroom` under the ceiling.
  [[nodiscard]] std::optional<Extent> take(std::size_t bytes, Node node, std::size_t headroom = 0);
  /// Makes it a page with no objects.
  Page& install(const Extent& extent, Space space, Age age);
  void free(Page& page) { free(std::array{&page}); }
  void free(std::span<Page* const> pages);
  /// Frees the granules that lie wholly above `top`.
  void shorten(Page& page, Address top);

  /// Has the whole system pages between a page's objects count as free, so that they are room for
  /// any allocation and can go back to the system. No thread may be allocating in the page.
  void vacate_gaps(Page& page);
  /// The same for all the gaps of a page whose objects have no headers, and that is out of use.
  void vacate(Page& page, std::span<const Range> gaps);
  /// Takes them back. Invariant vacant-is-untouched: this comes before any write to them.
  void reoccupy(Page& page);
  /// The same, unless that would leave less than `headroom` under the ceiling.
  [[nodiscard]] bool try_reoccupy(Page& page, std::size_t headroom);

  /// Sets a page's age, and with it its generation. Its state is otherwise reset.
  void set_age(Page& page, Age age);
  void set_state(const Page& page, PageState state);

  /// In the order that they were added, as long as none is freed and none changes generation.
  [[nodiscard]] List<Page*> pages(Generation generation, std::size_t skipping = 0) const;
  [[nodiscard]] List<Page*> all_pages() const;

  [[nodiscard]] Range range() const { return reservation_.range(); }
  [[nodiscard]] PageState state_at(Address address) const {
    return PageState{load_relaxed(states_[address])};
  }
  [[nodiscard]] PageState state_of(Object object) const { return state_at(object.start()); }
  [[nodiscard]] bool is_young(Object object) const { return state_of(object).is_young(); }
  [[nodiscard]] bool is_in_old_page(Slot slot) const {
    return range().contains(slot.address()) && !state_at(slot.address()).is_young();
  }
  [[nodiscard]] Node node_of(Address address) const { return allocator_.node_of(address); }
  /// Null for any address outside a page.
  [[nodiscard]] Page* page_at(Address address) const {
    return range().contains(address) ? load_acquire(page_table_[address]) : nullptr;
  }

  /// The object that holds `address`, or null. No thread may be allocating in the page.
  /// Invariant no-resurrection: it survived the page's last tracing, or was allocated since.
  [[nodiscard]] Object object_in(const Page& page, Address address);
  /// The same, for any address.
  [[nodiscard]] Object object_at(Address address) {
    const Page* page = page_at(address);
    return page != nullptr ? object_in(*page, address) : Object{};
  }

  /// The object that a place is in. It must be alive, and may have been forwarded. Threads may be
  /// allocating in its page, but none may be sweeping it.
  [[nodiscard]] Object holder_of(Object place);
  /// The same for a running mutator, whatever a collector is doing beside it.
  [[nodiscard]] Object holder_of_argument(Object place);
  /// Spares look-ups a walk, for an object that has no stamp.
  void note_start(Object object) { starts_.claim<Sharing::shared>(object.start()); }
  /// Invariant doubt-is-flagged, for whatever puts an object on a page.
  [[gnu::always_inline]] void note_arrival(Object object, const Type& type) {
    if (type.doubtful_words != 0) [[unlikely]]
      flag_as_doubtful(object.start());
  }
  void flag_as_doubtful(Address address) {
    bool& has_doubtful = page_at(address)->has_doubtful;
    if (load_relaxed(has_doubtful)) return;
    store_relaxed(has_doubtful, true);
    has_had_doubtful_.store(true, std::memory_order_relaxed);
  }
  [[nodiscard]] bool has_had_doubtful() const {
    return has_had_doubtful_.load(std::memory_order_relaxed);
  }
  /// For a trace that has marked a place: its holder. If that is another, takes the mark back.
  [[nodiscard]] Object holder_of_marked(Object place);

  /// Visits, in order, the objects that start in part of a page that is not walkable.
  template <class Visit>
  void for_each_object(Range part, Visit visit) const {
    starts_.for_each(part, [&](Address start) { visit(Object::starting_at(start)); });
  }
  /// Visits the memory between the objects of a page that is not walkable.
  void for_each_gap(const Page& page, FunctionRef<void(Range)> visit) const;
  /// Passes over the object or the gap at the front of `rest`, a part of a page that is not
  /// walkable. Returns what of that may be written, which can be nothing.
  [[nodiscard]] Range next_occupied_gap(const Page& page, Range& rest) const;

  /// Visits a run of slots, but for those that are blank. Collectors find slots this way.
  template <class Visit>
  [[gnu::always_inline]] void for_each_written_slot(Range slots, Visit visit) {
    const bool is_in_heap = range().contains(slots.begin);
    while (!slots.empty()) {
      const Range part = slots.take_front(granule_bytes - slots.begin % granule_bytes);
      if (!is_in_heap || !remembered_.blanks().is_blank(part.begin)) for_each_slot(part, visit);
    }
  }
  template <class Visit>
  [[gnu::always_inline]] void for_each_written_slot(Object object, Visit visit) {
    const Header header = object.header();
    if (!header.has_slots()) return;
    const Type& type = header.type();
    for_each_fixed_slot(object, type, visit);
    if (type.elements_are_slots) for_each_written_slot(object.element_slots(type), visit);
    if (type.has_mixed_elements()) [[unlikely]]
      for_each_slot_among(object.elements(type), type, visit);
  }

  /// Makes a page's marked objects its only ones, and clears the marks.
  void adopt_marks(Page& page, std::size_t live_bytes);
  /// Takes a page's gaps out of the remembered set, and poisons them if that is on.
  void clean_gaps(Page& page);

  [[nodiscard]] SideTables& tables() { return allocator_.tables(); }
  [[nodiscard]] HeapBitmap& starts() { return starts_; }
  /// Clear, except on pages that are being traced.
  [[nodiscard]] HeapBitmap& marks() { return marks_; }
  [[nodiscard]] bool is_unmarked(Object object) const {
    return state_of(object).is_judged() && !marks_.test(object.start());
  }
  [[nodiscard]] RememberedSet& remembered() { return remembered_; }
  /// The granules that have slots in the previous remembered set.
  [[nodiscard]] List<Address> previously_remembered();
  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] bool poisons() const { return poisons_; }

  /// The most that pages may take.
  [[nodiscard]] std::size_t ceiling() const { return ceiling_.load(std::memory_order_relaxed); }
  void set_ceiling(std::size_t bytes) { ceiling_.store(bytes, std::memory_order_relaxed); }
  [[nodiscard]] std::size_t used_bytes() const { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t old_bytes() const { return old_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t free_bytes() const {
    return saturating_subtract(ceiling(), used_bytes());
  }
  [[nodiscard]] std::size_t committed_bytes() const;
  /// Commits and touches one more huge page, unless that would take the total past `limit`.
  bool commit_spare(Node node, std::size_t limit);
  /// After a deep fall, or when `bytes` is 0, what malloc holds free goes back too.
  void uncommit_down_to(std::size_t bytes);

  /// Held across a fork.
  [[nodiscard]] PoliteMutex& mutex() { return mutex_; }

 private:
  [[nodiscard]] Roster& roster_of(const Page& page) {
    return page.is_young() ? young_pages_ : old_pages_;
  }
  [[nodiscard]] std::mutex& walk_mutex_of(const Page& page) {
    return walk_mutexes_[page.range.begin / granule_bytes % walk_mutexes_.size()];
  }
  [[nodiscard]] Address walk(Address start, Address goal);
  void enrol(Page& page);
  void strike(Page& page);
  void set_vacant_bytes(Page& page, std::size_t bytes);
  void end_vacancy(Page& page);
  void map(Range granules, Page* page);
  void retire(Range granules);
  void poison(Range dead) const;
  void end_quarantine();

  Topology topology_;
  bool poisons_;
  Mapping reservation_;
  PageAllocator allocator_;  // Guarded by `mutex_`.
  SideTable<std::uint8_t, granule_bytes> states_{tables(), Elsewhere::reads_zero};
  SideTable<Page*, granule_bytes> page_table_{tables(), Elsewhere::reads_zero};
  // At each page's first granule.
  SideTable<Page, granule_bytes> descriptors_{tables(), Elsewhere::nothing};
  HeapBitmap starts_{tables(), Elsewhere::nothing};
  HeapBitmap marks_{tables(), Elsewhere::nothing};
  RememberedSet remembered_{tables()};
  std::atomic<bool> has_had_doubtful_{false};

  // Invariant no-resurrection: a mutator's walk sets the start bits of the dead too, so it never
  // overlaps the sweep of its page. Neither is under way during a fork.
  std::array<std::mutex, 61> walk_mutexes_;

  mutable PoliteMutex mutex_;  // Guards what follows. The counters are also read without it.
  Roster young_pages_;
  Roster old_pages_;
  std::size_t extents_ = 0;         // Pages, and memory that has been taken for one.
  std::size_t peak_committed_ = 0;  // Since the last deep fall.
  std::vector<Range> quarantine_;   // Poisoned memory, kept from reuse so that the poison lasts.
  std::atomic<std::size_t> ceiling_{0};
  std::atomic<std::size_t> used_{0};
  std::atomic<std::size_t> old_{0};
};

/// Covers unused memory, so that a walk can step over it.
void write_filler(Range unused);

/// Where the memory that an object has to itself ends. Nothing else goes in the rest of a cell.
[[nodiscard]] inline Address end_of(const Page& page, Object object) {
  const std::size_t bytes = object.size();
  return object.start() + (page.space == Space::cells ? cell_bytes(size_class_of(bytes)) : bytes);
}

/// Where the next object or filler starts, on a walkable page.
[[nodiscard]] inline Address step_over(Address start) {
  const Object object = Object::starting_at(start);
  const Header header = object.header();
  if (header.small_bytes() != 0) return start + header.small_bytes();  // It may be forwarded.
  return start + (header.is_filler() ? header.filler_bytes() : object.size(header));
}

}  // namespace tenure::gc
