#pragma once

#include <array>
#include <cstddef>

#include "base/spare_mappings.hpp"

namespace tenure::gc {

/// Blocks of any size, straight from the kernel. Small ones of a size share a slab, which goes back
/// once it is empty, and a large one is a mapping. Not thread-safe.
class BlockPool {
 public:
  /// Null if the system refuses. It suits any type of that size that is aligned to at most 64.
  [[nodiscard]] void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes);
  void unmap_spares() { mappings_.unmap_spares(); }

 private:
  struct Slab;
  static constexpr std::size_t slab_classes = 21;

  [[nodiscard]] void* take_from_slab(std::size_t size_class);
  void return_to_slab(void* block, std::size_t size_class);

  std::array<Slab*, slab_classes> with_room_{};
  SpareMappings mappings_;
};

}  // namespace tenure::gc
