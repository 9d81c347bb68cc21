#pragma once

#include <cstddef>

#include "bench/hyperalloc/item.hpp"

namespace tenure::tool {

/// A bounded first-in-first-out queue, whose slots are in the heap.
class ItemQueue {
 public:
  explicit ItemQueue(std::size_t capacity)
      : slots_{make_array<Ref<Item>>(capacity)}, capacity_{capacity} {}

  [[nodiscard]] bool is_full() const { return size_ == capacity_; }

  /// The queue must not be full.
  void push(Item* item) { (*slots_)[(oldest_ + size_++) % capacity_] = item; }

  /// The oldest item, or null.
  Item* pop() {
    if (size_ == 0) return nullptr;
    Ref<Item>& slot = (*slots_)[oldest_];
    Item* item = slot;
    slot = nullptr;
    oldest_ = (oldest_ + 1) % capacity_;
    --size_;
    return item;
  }

 private:
  Root<Array<Ref<Item>>> slots_;
  std::size_t capacity_;
  std::size_t oldest_ = 0;
  std::size_t size_ = 0;
};

}  // namespace tenure::tool
