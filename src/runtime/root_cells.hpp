#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "base/list.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// The slots behind `Root`s. They go through the same barriers as any slot. The table outlives its
/// heap until its last cell is released, since roots are often globals.
///
/// A cell cannot move, so a block of cells is as small as a system page, and its memory goes back
/// once it is empty. It stays mapped meanwhile, as a marker may still be reading it.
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

  /// Releases the abandoned cells, and unmaps what is empty. The world must be stopped, and no
  /// marking under way.
  void reclaim();
  /// The cells in use, in runs that stay valid until reclaim(). Free ones among them hold no
  /// object.
  [[nodiscard]] List<Range> slots() const;

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  struct Block;
  struct Group;

  RootCells();
  ~RootCells();
  void orphan();
  void add_group();
  void free(tenure_slot* cell);
  void release_idle_blocks();
  void unmap_empty_groups();
  template <class Visit>
  void for_each_block(Visit visit) const;

  mutable std::mutex mutex_;
  List<std::unique_ptr<Group>> groups_;
  Group* first_with_room_ = nullptr;
  std::size_t idle_blocks_ = 0;  // Empty, and still in memory.
  std::size_t in_use_ = 0;
  bool has_abandoned_ = false;
  bool is_orphan_ = false;
};

}  // namespace tenure::gc
