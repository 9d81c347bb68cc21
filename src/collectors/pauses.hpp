#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/list.hpp"
#include "collectors/policy/sizing.hpp"
#include "collectors/policy/tenuring.hpp"
#include "collectors/sizer.hpp"
#include "runtime/cycle.hpp"
#include "tracing/compactor.hpp"
#include "tracing/evacuator.hpp"

namespace tenure::gc {

/// The young and full collections of the three collectors that move objects only in pauses. The
/// caller makes collections take turns.
class Pauses {
 public:
  /// What a young pause does besides collecting the young generation.
  struct YoungJob {
    std::span<Page* const> old_pages{};
    CandidateSets* candidates = nullptr;
    bool starts_marking = false;
    bool closes_old_pages = false;  ///< No thread may allocate in their gaps afterwards.
  };
  struct YoungOutcome {
    WorkCounts work;
    std::size_t pages = 0;
    std::size_t failed_copies = 0;
    Duration cost{};
  };

  explicit Pauses(Runtime& runtime);

  /// Before the young pause that starts a marking. Returns the old pages that the marking covers.
  [[nodiscard]] List<Page*> begin_marking(const WorldStopped& stopped);
  YoungOutcome collect_young(const WorldStopped& stopped, Cycle& cycle, const YoungJob& job);
  /// Returns how long it took.
  Duration collect_full(const WorldStopped& stopped, Cycle& cycle, bool is_thorough);

  /// In the pause that has just collected: how large the nursery can be.
  [[nodiscard]] std::size_t nursery_bytes() const;
  /// Whether another young pause at once would free much more than the last, which guessed wrongly
  /// that its survivors lay close together.
  [[nodiscard]] bool left_much_garbage() const { return stranded_bytes_ > sizer_.room(); }
  /// In a pause that is about to collect: what the young survivors will leave free.
  [[nodiscard]] std::size_t room_for_old_copies() const;
  /// Whether young collections would now come too often to be of use.
  [[nodiscard]] bool is_cramped() const;
  /// After a full collection.
  [[nodiscard]] bool is_exhausted(const Request& request) const {
    return sizer_.is_exhausted(request, used_after_full_);
  }
  /// For a request that finds no memory after a young collection. `collect_thoroughly` runs a full
  /// one. Returns false if the heap is exhausted.
  [[nodiscard]] bool try_last_resort(Shortage& shortage, FunctionRef<void()> collect_thoroughly);

  [[nodiscard]] Sizer& sizer() { return sizer_; }
  [[nodiscard]] const Sizer& sizer() const { return sizer_; }
  [[nodiscard]] Marker& marker() { return marker_; }

 private:
  [[nodiscard]] List<Page*> stop_allocation(const WorldStopped& stopped);
  [[nodiscard]] std::size_t room_for_copies() const;
  [[nodiscard]] List<Condemned> condemn(std::span<Page* const> old_pages) const;
  [[nodiscard]] unsigned workers_for(std::size_t objects) const;
  void survey_young_pages();

  Runtime& runtime_;
  PageHeap& heap_;
  Sizer sizer_;
  Tenuring tenuring_;
  Marker marker_;
  Evacuator evacuator_;
  Compactor compactor_;
  std::size_t last_young_objects_ = SIZE_MAX;
  std::size_t used_after_full_ = 0;
  std::size_t taken_at_full_ = 0;
  std::size_t bytes_to_copy_ = 0;   // Of the young objects that have survived so far.
  std::size_t stranded_bytes_ = 0;  // The garbage that copying them will free.
};

}  // namespace tenure::gc
