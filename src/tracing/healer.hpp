#pragma once

#include "tracing/relocator.hpp"

namespace tenure::gc {

/// Brings references up to date after concurrent relocations. It is a value: the barriers' copy
/// changes only in a pause, and a marking keeps the one that it began with.
///
/// Invariant one-flip-behind: a marking repairs every slot that could point at an object which its
/// cycle may move. So no such slot is stale by more than the latest relocation of each kind.
class Healer {
 public:
  Healer(PageHeap& heap, Relocator& relocator, RaceDelay& delay)
      : heap_{&heap}, relocator_{&relocator}, delay_{&delay} {
    set_colours({});
  }

  void set_colours(const Colours& colours) {
    stale_major_ = colours.stale_major();
    load_bad_ = colours.load_bad();
    store_bad_ = colours.store_bad();
    // Minor cycles never move an old object, so a reference to one carries neither minor colour.
    to_old_ = colour::signature | colour::store_pair | colours.major;
    to_young_ = to_old_ | colours.minor;
  }

  [[nodiscard, gnu::always_inline]] Object locate(StoredRef stored) const {
    const Object object = stored.object();
    if (!stored.has_any(load_bad_) || !object) return object;
    const RelocationSet* set = stored.has_any(stale_major_) ? major : minor;
    const Forwarding* forwarding = set != nullptr ? set->find(object.start()) : nullptr;
    return forwarding != nullptr ? relocator_->forward(*forwarding, object) : object;
  }

  /// For the load barrier. If the slot has changed, someone stored to it or healed it first.
  [[nodiscard]] Object heal(Slot slot, StoredRef stored) const {
    if (!stored.has_any(load_bad_)) return stored.object();  // The barrier was only a poll.
    const Object object = locate(stored);
    delay_->maybe();
    slot.replace(stored, healed(object));
    return object;
  }

  /// For the collector: heals and arms a slot, and returns its target.
  ///
  /// Invariant armed-or-remembered: a store may already be past the barrier of a slot that is not
  /// armed, so an old one is remembered whatever it holds now.
  [[gnu::always_inline]] Object repair(Slot slot, bool is_old) const {
    const StoredRef stored = slot.load();
    return stored.is_immediate() ? Object{} : repair(slot, stored, is_old);
  }

  /// The same, for an object that has just become old. A slot that was still zero has no colour to
  /// stop a store, and an immediate stored meanwhile would hide that.
  void repair_promoted(Slot slot) const {
    const StoredRef stored = slot.load();
    if (stored.is_immediate()) {
      heap_->remembered().add(slot);
    } else {
      repair(slot, stored, true);
    }
  }

  const RelocationSet* minor = nullptr;
  const RelocationSet* major = nullptr;

 private:
  [[gnu::always_inline]] Object repair(Slot slot, StoredRef stored, bool is_old) const {
    const Object object = locate(stored);
    const bool skips_barrier = !stored.has_any(store_bad_);
    if (is_old && (skips_barrier || (object && heap_->is_young(object)))) {
      heap_->remembered().add(slot);
    }
    const bool is_from_this_cycle = skips_barrier && stored.has_any(colour::store_pair);
    if (const StoredRef desired = healed(object); !is_from_this_cycle && desired != stored) {
      delay_->maybe();
      slot.replace(stored, desired);
    }
    return object;
  }

  [[nodiscard, gnu::always_inline]] StoredRef healed(Object object) const {
    return object ? StoredRef{object, heap_->is_young(object) ? to_young_ : to_old_} : armed_null;
  }

  PageHeap* heap_;
  Relocator* relocator_;
  RaceDelay* delay_;
  std::uintptr_t stale_major_ = 0;
  std::uintptr_t load_bad_ = 0;
  std::uintptr_t store_bad_ = 0;
  std::uintptr_t to_old_ = 0;
  std::uintptr_t to_young_ = 0;
};

}  // namespace tenure::gc
