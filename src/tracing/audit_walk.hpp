#pragma once

#include <cstddef>
#include <span>

#include "heap/ephemeron.hpp"
#include "tracing/unlisted.hpp"

namespace tenure::gc {

/// A walk from the roots that follows unlisted references as well as slots. It marks the objects
/// that it has reached in their headers, until it is destroyed. The world must be stopped, and
/// every page walkable.
class AuditWalk {
 public:
  struct Extent {
    Generation oldest;  ///< A walk of the young generation takes all old objects for roots.
    std::size_t most_steps = SIZE_MAX;  ///< A step is a word read.
  };

  /// It starts from the roots that are not candidates, and visits the unlisted references to the
  /// generations that `roots` covers.
  AuditWalk(HeapView view, Finalizers& finalizers, Extent extent, RootScan& roots,
            UnlistedVisitor visit);
  AuditWalk(const AuditWalk&) = delete;
  AuditWalk& operator=(const AuditWalk&) = delete;
  ~AuditWalk();

  void add_candidates(std::span<const Address> candidates);

  /// For a walk of the young generation. It takes weak references and waiting finalizers for roots,
  /// and says whether it reached the end.
  [[nodiscard]] bool keep_all();
  /// For a walk with no limit, before a collection of both generations. It empties the weak
  /// references to what it cannot reach, and makes the finalizers of that due. It returns the keys
  /// of the weak references that those can reach, which the collection must keep.
  ///
  /// Invariant audit-judges: the collection could not, since whatever the dead point at without a
  /// slot is about to be a root for it. Nor may the program revive an object that was not searched.
  [[nodiscard]] List<Address> judge_the_dead();

  [[nodiscard]] std::size_t steps() const { return steps_; }

 private:
  struct Follower {
    AuditWalk& walk;
    UnlistedVisitor visit;
    void operator()(const Unlisted& reference) const;
  };

  [[nodiscard]] bool is_young_only() const { return extent_.oldest == Generation::young; }
  [[nodiscard]] bool is_within_limit() const { return steps_ <= extent_.most_steps; }
  [[nodiscard]] bool can_afford(std::size_t steps) { return steps_ += steps, is_within_limit(); }
  [[nodiscard]] bool covers(Address address) const {
    return !is_young_only() || view_.heap.state_at(address).is_young();
  }

  void add_remembered_slots(const Page& page);
  bool drain();
  void open(Object object);
  void await_key(EphemeronObject ephemeron);
  void release_values(Object key);
  void follow_all(Range slots);
  void follow(Slot slot);
  void look_up(Address address);
  void reach(Object object);
  [[nodiscard]] Object target_of(Slot slot) const;
  [[nodiscard]] bool leads_to_the_dead(Slot slot) const;

  HeapView view_;
  Finalizers& finalizers_;
  Extent extent_;
  Follower follower_;
  UnlistedFinder finder_;
  BlockSlots blocks_;
  bool follows_keys_ = true;
  std::size_t steps_ = 0;
  List<Object> reached_;
  std::size_t opened_ = 0;  // How many of those have had their turn.
  // By the key that is not reached yet. Their own links may belong to a concurrent trace.
  Table<Address, List<EphemeronObject>> waiting_;
};

}  // namespace tenure::gc
