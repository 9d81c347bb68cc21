#pragma once

#include <atomic>
#include <cstdint>

#include "bench/crew.hpp"
#include "bench/hyperalloc/hyperalloc.hpp"
#include "bench/hyperalloc/queue.hpp"

namespace tenure::tool {

/// The long-lived objects. Workers offer them, and one thread files them in groups.
class Store {
 public:
  explicit Store(const HyperAllocSettings& settings);

  /// Returns whether the item was accepted. Any thread may call this.
  bool offer(Item* item);
  /// The store thread's loop, until the crew stops.
  void run(const Crew& crew, Clock::time_point start);

 private:
  bool try_hand_over(Item* item);
  Item* take_offer();

  const HyperAllocSettings& settings_;
  std::int64_t target_bytes_;
  std::atomic<std::int64_t> accounted_bytes_ = 0;  // Includes what still waits in `offers_`.
  Mutex offers_mutex_;
  ItemQueue offers_;
};

}  // namespace tenure::tool
