#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "heap/blank_slots.hpp"
#include "heap/page.hpp"
#include "heap/side_table.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// The old slots that the next young collection must visit: a bit per slot, and a flag per granule
/// so that the work follows the stores. A collection drains the previous set while it, and perhaps
/// the program, add to the current one.
///
/// Invariant armed-or-remembered: an old slot that points at a young object is in the set or in a
/// thread's log. So is one whose next store would skip the barrier. Watched granules count as in
/// it.
class RememberedSet {
 public:
  explicit RememberedSet(SideTables& tables)
      : halves_{Half{tables}, Half{tables}}, blanks_{tables} {}

  /// Says whether the slot is new to the set.
  template <Sharing sharing = Sharing::shared>
  bool add(Slot slot) {
    if (!current_->slots.claim<sharing>(slot.address())) return false;
    store_relaxed(current_->dirty[slot.address()], 1);
    return true;
  }
  /// Returns how many were new.
  std::size_t add_all(std::span<const Overwrite> overwrites);
  /// For an object whose constructor may yet store without the barrier.
  void add_fixed_slots(Object object);
  [[nodiscard]] bool contains(Slot slot) const {
    return current_->slots.test(slot.address()) || blanks_.is_watched(slot.address());
  }
  [[nodiscard]] BlankSlots& blanks() { return blanks_; }

  /// False only if no slot in the range is in the set.
  [[nodiscard]] bool may_have_slots_in(Range range) const;
  /// Visits the slots on an old page that a collection would, and leaves them in the set. The world
  /// must be stopped, and the blanks looked at.
  void for_each_run(const Page& page, FunctionRef<void(Range)> visit) const;
  /// Invariant logs-die-with-pages: memory leaves the set before it is used again.
  void forget(Range range);
  /// Takes out the words in a range for which `is_no_slot` holds. The world must be stopped.
  void forget_if(Range range, FunctionRef<bool(Address)> is_no_slot);

  /// Starts an empty set. The previous one must have been drained, and the world stopped.
  void flip() { std::swap(current_, previous_); }

  /// After a flip. Has the previous set cover what was stored to granules that were blank.
  void add_touched_blanks();
  /// Appends the granules in `range` that have slots in the previous set.
  void list_previous(Range range, List<Address>& granules) const;

  /// Takes one granule's slots out of the previous set.
  template <class Visit>
  void drain_previous(Address granule, Visit visit) {
    const Range range = Range::sized(granule, granule_bytes);
    if (blanks_.is_watched(granule)) [[unlikely]] {
      blanks_.search(granule, visit);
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
  BlankSlots blanks_;
  Half* current_ = halves_.data();
  Half* previous_ = halves_.data() + 1;
};

}  // namespace tenure::gc
