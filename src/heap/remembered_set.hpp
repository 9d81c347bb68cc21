#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/list.hpp"
#include "heap/page.hpp"
#include "heap/side_table.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// The old slots that the next young collection must visit: a bit per slot, and a flag per granule
/// so that the work follows the stores. A collection drains the previous set while it, and perhaps
/// the program, add to the current one.
///
/// Invariant armed-or-remembered: an old slot that points at a young object is in the set or in a
/// thread's log. So is one whose next store would skip the barrier.
///
/// A store over a slot that is still zero skips the barrier, but arming all of a huge array would
/// bring into memory what the program never wrote. So its granules start out *blank*: all their
/// slots count as remembered, and each collection only reads them, until one finds a store.
class RememberedSet {
 public:
  explicit RememberedSet(SideTables& tables)
      : halves_{Half{tables}, Half{tables}}, blank_{tables, Elsewhere::nothing} {}

  template <Sharing sharing = Sharing::shared>
  void add(Slot slot) {
    if (current_->slots.claim<sharing>(slot.address())) {
      store_relaxed(current_->dirty[slot.address()], 1);
    }
  }
  void add_all(std::span<const Overwrite> overwrites);
  /// For an object whose constructor may yet store without the barrier.
  void add_fixed_slots(Object object);
  [[nodiscard]] bool contains(Slot slot) const;

  /// For the zeroed slots of a new large object, and with false for its page when it is freed.
  void set_blank(Range slots, bool is_blank);
  [[nodiscard]] bool is_blank(Address at) const { return load_relaxed(blank_[at]) != 0; }
  /// Says whether slots within one blank granule are all still zero, and so need no visit.
  [[nodiscard]] bool stay_blank(Range slots, bool are_old);

  /// False only if no slot in the range is in the set.
  [[nodiscard]] bool may_have_slots_in(Range range) const;
  /// Invariant logs-die-with-pages: memory leaves the set before it is used again.
  void forget(Range range);

  /// Starts an empty set. The previous one must have been drained, and the world stopped.
  void flip() { std::swap(current_, previous_); }

  /// Appends the granules in `range` that have slots in the previous set.
  void list_previous(Range range, List<Address>& granules) const;

  /// Takes one granule's slots out of the previous set.
  template <class Visit>
  void drain_previous(Address granule, Visit visit) {
    const Range range = Range::sized(granule, granule_bytes);
    if (is_blank(granule)) [[unlikely]] {
      if (!stay_blank(range, true)) for_each_slot(range, visit);
      return discard_previous(granule);
    }
    // The slots are far apart and cold, so they are fetched together first.
    previous_->slots.for_each(range, [](Address slot) { __builtin_prefetch(pointer_at(slot), 1); });
    previous_->slots.for_each(range, [&](Address slot) { visit(Slot{slot}); });
    discard_previous(granule);
  }
  void discard_previous(Address granule);

 private:
  struct Half {
    explicit Half(SideTables& tables)
        : slots{tables, Elsewhere::nothing}, dirty{tables, Elsewhere::nothing} {}
    HeapBitmap slots;
    SideTable<std::uint8_t, granule_bytes> dirty;
  };

  std::array<Half, 2> halves_;
  SideTable<std::uint8_t, granule_bytes> blank_;
  Half* current_ = halves_.data();
  Half* previous_ = halves_.data() + 1;
};

}  // namespace tenure::gc
