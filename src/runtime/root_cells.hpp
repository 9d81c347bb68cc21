#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "base/striped.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// The slots behind `Root`s. They go through the same barriers as any slot. The table outlives its
/// heap until its last cell is released, since roots are often globals.
///
/// A cell cannot move, so a block of cells is as small as a system page, and its memory goes back
/// once it is empty. It stays mapped meanwhile, as a marker may still be reading it.
///
/// Invariant due-or-settled: a cell that leads to a young object, or to a candidate for evacuation,
/// is in a block that is *due*. Young and mixed pauses read no other.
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
  /// With each store to a cell.
  static void note_store(const tenure_slot* cell);

  /// For any other thread, which may not touch the cell. The next collection releases it.
  void abandon(tenure_slot* cell);

  /// Releases the abandoned cells, and unmaps what is empty. The world must be stopped, and no
  /// marking under way.
  void reclaim();
  /// The cells in use, in runs within one block, which stay valid until reclaim(). Free ones among
  /// them hold no object.
  [[nodiscard]] List<Range> slots() const;

  using IsWanted = FunctionRef<bool(Object)>;
  /// In a pause: the same, of the due blocks that lead to a wanted object. No other stays due.
  [[nodiscard]] List<Range> due_slots(IsWanted is_wanted);
  /// Beside the program: has survey_some() look at every block once more.
  void begin_survey();
  /// Makes due some of the blocks that lead to a wanted object. Says whether any may be left.
  [[nodiscard]] bool survey_some(IsWanted is_wanted);

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

 private:
  struct Block;
  struct Group;
  /// Free cells that a thread has to itself. The table counts them as in use.
  struct Spares {
    std::mutex mutex;  // Taken before the table's.
    std::size_t count = 0;
    std::array<tenure_slot*, 64> cells{};
  };

  RootCells();
  ~RootCells();
  void orphan();
  void add_group();
  [[nodiscard]] tenure_slot* take_cell();
  void take_back(Spares& spares, std::size_t leaving);
  void take_back_all_spares();
  void free(tenure_slot* cell);
  void release_idle_blocks();
  void unmap_empty_groups();
  template <class Visit>
  void for_each_block(Visit visit) const;

  Striped<Spares> spares_;
  mutable std::mutex mutex_;
  List<std::unique_ptr<Group>> groups_;
  Group* first_with_room_ = nullptr;
  std::size_t idle_blocks_ = 0;  // Empty, and still in memory.
  std::size_t in_use_ = 0;
  bool has_abandoned_ = false;
  bool is_orphan_ = false;
};

}  // namespace tenure::gc
