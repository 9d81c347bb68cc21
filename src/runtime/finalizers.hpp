#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>

#include <tenure/c/objects.h>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "base/striped.hpp"
#include "heap/page_heap.hpp"
#include "runtime/workers.hpp"

namespace tenure::gc {

/// The objects that have finalizers, and the queue of those whose finalizers are due. The queue is
/// a root.
class Finalizers {
 public:
  struct Entry {
    StoredRef object;
    tenure_finalizer finalizer;
    void* context;

    [[nodiscard]] Slot slot() const { return Slot{&object}; }
  };
  /// A deque, because it grows and shrinks in small steps.
  using Entries = Deque<Entry>;

  /// What a review needs from a collection that has traced all else.
  struct Tracer {
    /// Called once for each entry. It may update the slot.
    FunctionRef<bool(Slot)> is_dead;
    /// Keeps the dead and all that they reach, and returns how many bytes that is.
    FunctionRef<std::size_t(const Entries&)> revive;
  };

  explicit Finalizers(const PageHeap& heap) : heap_{heap} {}

  // For running mutators.
  void add(const Entry& entry);
  [[nodiscard]] std::optional<Entry> take_any();
  /// The first that is due and not postponed. Those that it passes over are postponed for good.
  [[nodiscard]] std::optional<Entry> take_due(FunctionRef<bool(tenure_finalizer)> postpones);
  [[nodiscard]] std::optional<Entry> take_postponed();
  /// For when the heap goes away.
  void make_all_due() { make_due(take(Generation::old), 0); }

  // For collections, in this order.

  /// Of the entries that may be young, and with `Generation::old` the rest too, revives the dead
  /// and makes them due. The others wait for end_review().
  void review(Generation oldest, Tracer tracer);
  /// Once objects have their final places and ages. `update` follows those that moved since.
  void end_review(FunctionRef<void(Slot)> update = [](Slot) {});

  // For a marking of the old generation, in this order. Young collections may come in between.

  void begin_old_review();
  /// Says whether every entry has been judged.
  [[nodiscard]] bool judge_old(FunctionRef<bool(Slot)> is_dead, StopRequest should_stop);
  [[nodiscard]] const Entries& dead_old() const { return dead_old_; }
  /// Makes those due, once they are revived. A second call does nothing.
  void end_old_review(std::size_t revived_bytes);

  /// Visits the queue's slots. They stay valid only while the world is stopped.
  template <class Visit>
  void for_each_due(Visit visit) {
    const std::scoped_lock lock{mutex_};
    for (const Entry& entry : due_) visit(entry.slot());
    for (const Entry& entry : postponed_) visit(entry.slot());
  }

  /// Visits the slots of the entries that may be young and are not yet due, until `visit` returns
  /// false. The world must be stopped.
  bool all_of_young(FunctionRef<bool(Slot)> visit) {
    gather_new();
    const std::scoped_lock lock{mutex_};
    return std::ranges::all_of(young_, visit, &Entry::slot);
  }

  [[nodiscard]] std::size_t due_count() const { return due_count_.load(); }
  [[nodiscard]] bool has_postponed() const { return postponed_count_.load() != 0; }
  [[nodiscard]] bool are_all_postponed() const { return postponed_count_.load() >= due_count(); }
  /// An estimate of what only the queue keeps alive.
  [[nodiscard]] std::size_t due_bytes() const { return due_bytes_.load(std::memory_order_relaxed); }

 private:
  /// Entries that a thread has added, and that have not yet joined the young.
  struct Batch {
    std::mutex mutex;
    List<Entry> entries;
  };

  void gather_new();
  [[nodiscard]] Entries take(Generation oldest);
  [[nodiscard]] std::optional<Entry> take_first(Entries& entries);
  void make_due(Entries entries, std::size_t bytes);

  const PageHeap& heap_;
  Striped<Batch> batches_;

  // Collections take turns, which guards these.
  Entries under_review_;
  Entries unjudged_old_;
  Entries dead_old_;

  std::mutex mutex_;  // Guards what follows. The counts are also read without it.
  Entries young_;     // And all that are new.
  Entries old_;
  Entries due_;
  Entries postponed_;  // These count as due too.
  std::atomic<std::size_t> postponed_count_{0};
  std::atomic<std::size_t> due_count_{0};
  std::atomic<std::size_t> due_bytes_{0};
};

}  // namespace tenure::gc
