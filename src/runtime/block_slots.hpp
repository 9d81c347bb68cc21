#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "heap/page.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// The pages whose objects a trace judges.
enum class Coverage { condemned, marking, all };

/// A copy of the references that the scanned blocks held in one pause. A trace follows it and not
/// the blocks, which have no barrier that it could rely on, and may be freed at any time.
///
/// The references in the containers of a covered object are followed when that object, their
/// *owner*, is scanned. The rest are roots.
class BlockSlots {
 public:
  // For the scan: first the slots of each container, then the roots, then finish().

  /// A copy of a slot, which is updated if its object moves.
  void add_slot(Slot origin, StoredRef stored);
  /// For a word that may be a pointer. `pins` says that the object lies where others move.
  void add_guess(Object object, bool pins);
  /// Gives what was added since the last call to the container at this offset. The containers of
  /// one owner come in a row.
  void end_container(Object owner, std::size_t offset);
  void finish();

  // For a trace.

  [[nodiscard]] Range roots() const { return range_of(owned_, slots_.size()); }
  [[nodiscard]] bool has_owners() const { return has_owners_; }
  /// The slots in an object's containers, or none if they were claimed before. Threads may claim
  /// for different objects at once.
  [[nodiscard]] Range claim(Object object);
  /// Invariant blocks-never-dangle: a trace ends by following these. An owner's destructor frees
  /// its blocks, but those of an owner that has none would be read again.
  void claim_rest(FunctionRef<void(Range)> follow);

  /// The objects that may not move, in address order. This does not keep them alive.
  [[nodiscard]] std::span<const Object> pinned() const { return pinned_; }
  /// Those and `others`, which are in address order too.
  [[nodiscard]] List<Object> pinned_with(std::span<const Object> others) const;

  [[nodiscard]] Range all() const { return range_of(0, slots_.size()); }
  /// Gives the blocks the new addresses. They must have stayed locked since the scan.
  void write_back() const;

  /// Visits what an object owns, or the roots for a null one, and claims nothing.
  void for_each_of(Object owner,
                   FunctionRef<void(StoredRef, std::size_t offset, bool is_guess)> visit) const;

 private:
  struct Container {
    Object owner;
    std::size_t end;  // In `slots_`. It begins where the one before it ends.
    std::uint32_t offset;
    bool is_claimed;
  };

  [[nodiscard]] Range range_of(std::size_t begin, std::size_t end) const {
    return Range::sized(address_of(slots_.data() + begin), (end - begin) * word_bytes);
  }
  [[nodiscard]] std::size_t begin_of(std::size_t container) const {
    return container == 0 ? 0 : containers_[container - 1].end;
  }
  [[nodiscard]] std::size_t place_of(Object owner) const;
  [[nodiscard]] std::size_t first_container_of(Object object) const;

  bool has_owners_ = false;
  List<StoredRef> slots_;
  List<Address> origins_;  // One for each slot, and 0 for a guess.
  std::size_t owned_ = 0;
  List<Container> containers_;
  List<std::uint32_t> places_;  // A hash table of each owner's first container, plus one.
  List<Object> pinned_;
};

}  // namespace tenure::gc
