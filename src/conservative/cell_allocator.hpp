#pragma once

#include <cstddef>
#include <mutex>

#include "conservative/cell_graph.hpp"
#include "conservative/cell_space.hpp"
#include "conservative/client_thread.hpp"
#include "runtime/runtime.hpp"

namespace tenure::conservative {

/// Everything behind CellArea::take(). Its callers are running mutators inside the library. It
/// returns null when the heap is exhausted, and may throw std::bad_alloc.
class CellAllocator {
 public:
  CellAllocator(Runtime& runtime, const Layouts& layouts, CellTable& cells, CellSpace& space,
                SampledCells& samples);

  [[nodiscard]] void* allocate(ClientThread& thread, KindId kind, std::size_t bytes);
  /// At least one object, and more if they are at hand, linked through their first words.
  [[nodiscard]] void* allocate_list(ClientThread& thread, KindId kind, std::size_t bytes);

  /// Uncollectable objects come from these, so that a thread that ends leaves none behind. Only a
  /// pause may use them from outside.
  [[nodiscard]] CellAreas& shared_areas() { return shared_areas_; }

 private:
  [[nodiscard]] bool refill(CellArea& area, KindId kind, unsigned size_class);
  [[nodiscard]] std::size_t find_stretch(CellArea& area, KindId kind, Request& request);
  [[nodiscard]] std::size_t take_new_page(CellArea& area, KindId kind, Node node);
  [[nodiscard]] void* allocate_large(Mutator& mutator, KindId kind, std::size_t bytes);
  void offer_sample(Mutator& mutator, void* object, std::size_t stretch_bytes);

  Runtime& runtime_;
  const Layouts& layouts_;
  CellTable& cells_;
  CellSpace& space_;
  SampledCells& samples_;
  const bool counts_each_;  // For `--collect-every`, no allocation may bypass the runtime's loop.

  std::mutex shared_mutex_;
  CellAreas shared_areas_;
};

}  // namespace tenure::conservative
