#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "base/list.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// The slots behind `Root`s. They go through the same barriers as any slot. The table outlives its
/// heap until its last cell is released, since roots are often globals.
class RootCells {
 public:
  struct Orphan {
    void operator()(RootCells* cells) const { cells->orphan(); }
  };
  using Owner = std::unique_ptr<RootCells, Orphan>;

  [[nodiscard]] static Owner create() { return Owner{new RootCells}; }
  [[nodiscard]] static RootCells& owner_of(const tenure_slot* cell);

  // For a running mutator of the table's heap.
  [[nodiscard]] tenure_slot* acquire();
  void release(tenure_slot* cell);

  /// For any other thread, which may not touch the cell. The next collection releases it.
  void abandon(tenure_slot* cell);

  /// Releases the abandoned cells. The world must be stopped, and no marking under way.
  void reclaim();
  /// Every cell, in runs that stay valid. Those not in use hold immediates.
  [[nodiscard]] List<Range> slots() const;

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  struct Block;

  RootCells();
  ~RootCells();
  void orphan();
  void add_block();
  [[nodiscard]] tenure_value link_to_free_list(tenure_slot* cell);

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> blocks_;
  tenure_slot* first_free_ = nullptr;
  std::size_t in_use_ = 0;
  bool has_abandoned_ = false;
  bool is_orphan_ = false;
};

}  // namespace tenure::gc
