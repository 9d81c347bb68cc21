#pragma once

#include <cstddef>
#include <span>

#include "heap/ephemeron.hpp"
#include "tracing/unlisted.hpp"

namespace tenure::gc {

/// A walk from the roots, breadth first, that follows unlisted references as well as slots. It
/// marks the objects that it has reached in their headers, until it is destroyed. The world must be
/// stopped, and every page walkable.
class AuditWalk {
 public:
  /// A step is a word read.
  AuditWalk(HeapView view, Finalizers& finalizers, std::size_t most_steps,
            FunctionRef<void(const Unlisted&)> visit)
      : view_{view}, finalizers_{finalizers}, most_steps_{most_steps}, visit_{visit} {}
  AuditWalk(const AuditWalk&) = delete;
  AuditWalk& operator=(const AuditWalk&) = delete;
  ~AuditWalk();

  /// The candidates must outlive the walk.
  void add_roots(std::span<const Address> candidates, PreciseRoots& precise, BlockSlots blocks);

  /// Takes weak references and waiting finalizers for roots. Says whether it reached the end.
  bool keep_all();
  /// For a walk with no limit, before a collection of both generations. It empties the weak
  /// references to what it cannot reach, and makes the finalizers of that due.
  ///
  /// Invariant audit-judges: the collection could not, since whatever the dead point at without a
  /// slot is about to be a root for it. Nor may the program revive an object that was not searched.
  void judge_the_dead();

  [[nodiscard]] std::size_t steps() const { return steps_; }

 private:
  struct Run {
    enum Kind { candidates, slots, elements, data } kind;
    Range words;
    Object holder{};
  };

  bool drain();
  void add(const Run& run);
  void take_turn(Run run);
  void open(Object object);
  void follow(Slot slot, Object holder = {});
  void search(Address address);
  void reach(Object object);
  [[nodiscard]] bool leads_to_the_dead(Slot slot) const;

  HeapView view_;
  Finalizers& finalizers_;
  std::size_t most_steps_;
  FunctionRef<void(const Unlisted&)> visit_;
  BlockSlots blocks_;
  bool follows_keys_ = true;
  std::size_t steps_ = 0;
  List<Object> reached_;
  std::size_t opened_ = 0;  // How many of those have had their turn.
  Deque<Run> runs_;
  List<EphemeronObject> ephemerons_;  // Whose keys were not followed.
};

}  // namespace tenure::gc
