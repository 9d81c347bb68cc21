#pragma once

#include <cstdint>
#include <mutex>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "heap/page.hpp"
#include "heap/side_table.hpp"
#include "heap/slot.hpp"
#include "platform/page_map.hpp"

namespace tenure::gc {

/// The parts of huge arrays that the program has never touched.
///
/// A store over a slot that is still zero skips the barrier, but arming all of a huge array would
/// bring all of it into memory. So its granules start out *blank*, and no collector reads or writes
/// them. Invariant blank-is-watched: every collection begins by asking the kernel which of them
/// have been touched. Those of an old array are then searched, as if all their slots were
/// remembered.
class BlankSlots {
 public:
  explicit BlankSlots(SideTables& tables) : states_{tables, Elsewhere::nothing} {}

  /// For the zeroed slots of a new large object. Without the memory to note them, it does nothing.
  void watch(const Page& page, Range slots);
  /// Once a large object is dead.
  void forget(const Page& page);

  /// Whether it was untouched when the latest collection began.
  [[nodiscard]] bool is_blank(Address at) const { return load_relaxed(states_[at]) == blank; }
  [[nodiscard]] bool is_watched(Address at) const { return load_relaxed(states_[at]) != ordinary; }

  /// Notes which granules have been touched, and visits those that are due a search.
  void look(FunctionRef<void(Address)> visit_due);

  /// Arms the zeroes in a granule that is due a search, and visits the slots that were stored to.
  template <class Visit>
  void search(Address granule, Visit visit) {
    for_each_slot(Range::sized(granule, granule_bytes), [&](Slot slot) {
      const StoredRef stored = slot.load();
      if (stored == armed_null || (stored == StoredRef{} && slot.replace(stored, armed_null)))
        return;
      visit(slot);
    });
    store_relaxed(states_[granule],
                  load_relaxed(states_[granule]) == touched ? searched : ordinary);
  }

 private:
  // Beside the program, a store may already be past the barrier of a slot that a search arms. So
  // the next collection searches once more.
  static constexpr std::uint8_t ordinary = 0;
  static constexpr std::uint8_t blank = 1;
  static constexpr std::uint8_t touched = 2;
  static constexpr std::uint8_t searched = 3;

  struct Array {
    const Page* page;
    Range watched;  // No granule outside it is.
    ProcessLife since;
  };

  void set_states(Range granules, std::uint8_t state);

  SideTable<std::uint8_t, granule_bytes> states_;
  std::mutex mutex_;
  List<Array> arrays_;
};

}  // namespace tenure::gc
