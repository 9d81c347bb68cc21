#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>

#include <tenure/c/objects.h>

#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "platform/threads.hpp"

namespace tenure::gc {

/// The objects that have finalizers, and the queue of those whose finalizers are due.
///
/// A collection takes the lists that it covers, sets the dead aside, traces from them, and only
/// then makes them due. The queue is a root.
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

  // For running mutators.
  void add(const Entry& entry);
  [[nodiscard]] std::optional<Entry> take_due();
  /// For when the heap goes away.
  void make_all_due();

  // For collections.

  /// The entries that may be young, and with `Generation::old` the rest too.
  [[nodiscard]] Entries take(Generation oldest);
  /// Files each entry by the generation that its object is in now.
  void put_back(Entries entries, const PageHeap& heap);
  void make_due(Entries entries);

  /// Visits the queue's slots. They stay valid only while the world is stopped.
  template <class Visit>
  void for_each_due(Visit visit) {
    const std::scoped_lock lock{mutex_};
    for (const Entry& entry : due_) visit(entry.slot());
  }

  [[nodiscard]] std::size_t due_count() const { return due_count_.load(); }

 private:
  std::mutex mutex_;
  Entries young_;  // And all that are new.
  Entries old_;
  Entries due_;
  std::atomic<std::size_t> due_count_{0};
};

/// Moves the entries for which `matches` holds out of `entries`. It is called once for each.
template <class Matches>
[[nodiscard]] Finalizers::Entries extract_if(Finalizers::Entries& entries, Matches matches) {
  Finalizers::Entries extracted;
  for (std::size_t left = entries.size(); left > 0; --left, entries.pop_front()) {
    (matches(entries.front().slot()) ? extracted : entries).push_back(entries.front());
  }
  return extracted;
}

}  // namespace tenure::gc
