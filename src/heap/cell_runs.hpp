#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "heap/spaces.hpp"

namespace tenure::gc {

/// A thread's own cells for small objects that never move, which spare it a lock for each.
class CellRuns {
 public:
  [[nodiscard]] static bool can_serve(const Request& request) {
    return request.space == Space::cells && request.bytes <= largest_cell_bytes &&
           request.alignment == word_bytes;
  }

  /// As Spaces::take_object() does.
  [[nodiscard]] std::optional<Chunk> take(Request& request, Spaces& spaces, PageHeap& heap) {
    const unsigned size_class = size_class_of(request.bytes);
    Chunk& run = runs_[size_class];
    if (run.range.empty()) {
      const std::optional<Chunk> fresh = spaces.take_object(request, run_bytes);
      if (!fresh) return std::nullopt;
      run = *fresh;
      is_in_use_ = true;
    }
    const Range cell = run.range.take_front(cell_bytes(size_class));
    heap.note_start(Object::starting_at(cell.begin));
    return Chunk{cell, run.is_zeroed};
  }

  /// Leaves their pages walkable.
  void retire() {
    if (!std::exchange(is_in_use_, false)) return;
    for (Chunk& run : runs_) write_filler(std::exchange(run.range, {}));
  }

 private:
  static constexpr std::size_t largest_cell_bytes = 512;
  static constexpr std::size_t run_bytes = 4 * KiB;

  bool is_in_use_ = false;
  std::array<Chunk, size_class_of(largest_cell_bytes) + 1> runs_{};
};

}  // namespace tenure::gc
