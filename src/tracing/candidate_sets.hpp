#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

#include "base/list.hpp"
#include "base/packed_list.hpp"
#include "heap/page_heap.hpp"
#include "runtime/workers.hpp"

namespace tenure::gc {

/// The old pages that later pauses will evacuate, each with the old slots that point into it.
///
/// Invariant candidate-sets: once every old page has been scanned, a slot on another old page that
/// points into a candidate is in that candidate's set, in the remembered set, or in a thread's log.
class CandidateSets : public reserve::Allocated {
 public:
  struct Candidate {
    Candidate(Page& chosen, std::size_t live_objects) : page{&chosen}, objects{live_objects} {}

    Page* page;  ///< Null once it has been evacuated or given up.
    std::size_t objects;
    std::mutex mutex;
    PackedList slots;  ///< Each an address in words, under the round that recorded it.
    std::atomic<bool> has_overflowed{false};
  };

  /// The sets together keep to about `budget_bytes`, for which the last of `pages` are given up.
  CandidateSets(PageHeap& heap, std::span<Page* const> pages, std::size_t budget_bytes);
  CandidateSets(const CandidateSets&) = delete;
  CandidateSets& operator=(const CandidateSets&) = delete;
  ~CandidateSets();

  /// Any worker may call these, in a pause or beside the program.
  void record(Slot slot, Object target);
  void record_if_needed(Slot slot) {
    const StoredRef stored = slot.load();
    if (!stored.is_reference()) return;
    if (heap_.state_of(stored.object()).role() == PageState::Role::candidate)
      record(slot, stored.object());
  }

  // For pauses.

  /// Those that can still be evacuated.
  [[nodiscard]] List<Candidate*> remaining();
  /// Moves the sets of the chosen into the remembered set, and returns their pages.
  [[nodiscard]] List<Page*> take(std::span<Candidate* const> chosen, Workers& workers,
                                 unsigned count);

 private:
  struct Granule {
    Candidate* candidate;
    std::uint64_t evacuated_in;  // Slots recorded here before this round have moved away.
  };

  [[nodiscard]] bool grow(PackedList& slots);
  void overflow(Candidate& candidate);
  [[nodiscard]] PackedList take_slots(Candidate& candidate);
  void give_up(Candidate& candidate);

  PageHeap& heap_;
  SideTable<Granule, granule_bytes> granules_;
  Deque<Candidate> candidates_;
  std::uint64_t round_ = 0;
  std::atomic<std::ptrdiff_t> budget_bytes_;
  std::atomic<std::ptrdiff_t> within_budget_;  // The later candidates have overflowed.
};

}  // namespace tenure::gc
