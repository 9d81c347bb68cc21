#pragma once

#include <memory>
#include <mutex>

namespace tenure::gc {

/// A mutex that is not held across a fork. Unlike a Turn, it goes to whichever thread is running,
/// so threads that outnumber the CPUs form no convoy behind it.
class ForgettableMutex : public std::mutex {
 public:
  /// In the child of a fork, whose one thread does not hold it.
  void forget_holder() { std::construct_at<std::mutex>(this); }
};

}  // namespace tenure::gc
