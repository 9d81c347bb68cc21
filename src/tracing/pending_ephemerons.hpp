#pragma once

#include <cstddef>
#include <mutex>

#include "runtime/workers.hpp"
#include "tracing/ephemeron_table.hpp"

namespace tenure::gc {

/// The ephemerons that a trace has reached before their keys. The trace passes `is_unreached`,
/// which takes a key, and `follow`, which traces an ephemeron whose key has turned out to be alive.
class PendingEphemerons {
 public:
  /// What one worker has found. It joins the rest when the worker is done.
  class Finds {
   public:
    explicit Finds(PendingEphemerons& all) : all_{all} {}
    Finds(const Finds&) = delete;
    Finds& operator=(const Finds&) = delete;
    ~Finds() {
      const std::scoped_lock lock{all_.mutex_};
      all_.unsorted_.take_all_from(with_values_);
      all_.weak_.take_all_from(weak_);
    }

    void add(EphemeronObject ephemeron, bool value_is_object) {
      (value_is_object ? with_values_ : weak_).push(ephemeron);
    }

   private:
    PendingEphemerons& all_;
    EphemeronList with_values_;
    EphemeronList weak_;
  };

  // The rest is for one thread at a time.

  /// None of the other's may be waiting.
  void take_all_from(PendingEphemerons& other) {
    unsorted_.take_all_from(other.unsorted_);
    weak_.take_all_from(other.weak_);
  }

  [[nodiscard]] bool needs_sorting() const { return !unsorted_.empty(); }
  /// While any waits, one worker must trace alone, and call release() for each object.
  [[nodiscard]] bool any_waits() const { return !waiting_.empty(); }

  /// Follows those whose keys have been reached since. Returns how many others now wait.
  template <class IsUnreached, class Follow>
  std::size_t sort(IsUnreached is_unreached, Follow follow, StopRequest should_stop) {
    std::size_t added = 0;
    for (unsigned count = 1; !unsorted_.empty(); ++count) {
      const EphemeronObject ephemeron = unsorted_.pop();
      if (is_unreached(ephemeron.key().load().object())) {
        waiting_.add(ephemeron);
        ++added;
      } else {
        follow(ephemeron);
      }
      if (count % 256 == 0 && should_stop()) break;
    }
    return added;
  }

  template <class Follow>
  void release(Object key, Follow follow) {
    waiting_.release(key, follow);
  }

  /// After a complete trace: empties those whose keys are dead, and returns how many. What
  /// `follow` gets here leads to nothing new.
  template <class IsUnreached, class Follow>
  std::size_t empty_the_dead(IsUnreached is_unreached, Follow follow,
                             StopRequest should_stop = never_stop) {
    std::size_t emptied = 0;
    for (unsigned count = 1; !are_all_judged() && (count % 256 != 0 || !should_stop()); ++count) {
      const EphemeronObject ephemeron = weak_.empty() ? waiting_.pop() : weak_.pop();
      if (is_unreached(ephemeron.key().load().object())) {
        ephemeron.key().store(armed_null);
        ephemeron.value().store(armed_null);
        ++emptied;
      } else {
        follow(ephemeron);
      }
    }
    if (waiting_.empty()) waiting_ = {};
    return emptied;
  }
  [[nodiscard]] bool are_all_judged() const { return weak_.empty() && waiting_.empty(); }

 private:
  std::mutex mutex_;        // Guards the lists, as workers finish.
  EphemeronList unsorted_;  // Their values are objects.
  EphemeronList weak_;      // They have any other value, so they wait for nothing.
  EphemeronTable waiting_;
};

}  // namespace tenure::gc
