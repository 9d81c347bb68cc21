#include "base/block_pool.hpp"

#include <bit>
#include <new>
#include <utility>

namespace tenure::gc {
namespace {

constexpr std::size_t slab_bytes = SpareMappings::aligned_bytes;

// The classes are 16, 32, 48, 64, 96, 128, 192 and so on: two for each doubling.
constexpr std::size_t block_bytes_of(std::size_t size_class) {
  if (size_class == 0) return 16;
  return (size_class % 2 == 1 ? std::size_t{32} : std::size_t{48}) << (size_class - 1) / 2;
}

constexpr std::size_t block_class_of(std::size_t bytes) {
  if (bytes <= 32) return bytes <= 16 ? 0 : 1;
  const std::size_t upper = 2 * static_cast<std::size_t>(std::bit_width((bytes - 1) / 32)) + 1;
  return bytes <= block_bytes_of(upper - 1) ? upper - 1 : upper;
}
static_assert(block_bytes_of(block_class_of(48)) == 48 && block_bytes_of(block_class_of(49)) == 64);
static_assert(block_bytes_of(block_class_of(64 * KiB + 1)) == 96 * KiB);

// Rounding lets a spare serve a list that is a little longer than last time.
constexpr std::size_t mapped_bytes_for(std::size_t bytes) {
  return bytes <= SpareMappings::most_spare_bytes ? block_bytes_of(block_class_of(bytes)) : bytes;
}

}  // namespace

// The front of a slab. Its blocks follow, and are touched only when first taken.
struct alignas(64) BlockPool::Slab {
  struct FreeBlock {
    FreeBlock* next;
  };

  Range untouched{address_of(this + 1), address_of(this) + slab_bytes};
  FreeBlock* free = nullptr;
  std::size_t in_use = 0;
  Slab* next = nullptr;
  Slab** link = nullptr;  // What points at it, while it has room.

  void join(Slab*& first) {
    next = std::exchange(first, this);
    link = &first;
    if (next != nullptr) next->link = &next;
  }
  void leave() {
    if (next != nullptr) next->link = link;
    *std::exchange(link, nullptr) = next;
  }
};

void* BlockPool::take(std::size_t bytes) {
  if (bytes <= block_bytes_of(slab_classes - 1)) return take_from_slab(block_class_of(bytes));
  return mappings_.take(mapped_bytes_for(bytes));
}

void BlockPool::give_back(void* block, std::size_t bytes) {
  if (bytes <= block_bytes_of(slab_classes - 1)) {
    return return_to_slab(block, block_class_of(bytes));
  }
  mappings_.give_back(block, mapped_bytes_for(bytes));
}

void* BlockPool::take_from_slab(std::size_t size_class) {
  Slab*& first = with_room_[size_class];
  if (first == nullptr) {
    void* memory = mappings_.take(slab_bytes);
    if (memory == nullptr) return nullptr;
    (new (memory) Slab)->join(first);
  }
  Slab& slab = *first;
  const std::size_t bytes = block_bytes_of(size_class);
  void* block = slab.free != nullptr ? std::exchange(slab.free, slab.free->next)
                                     : pointer_at(slab.untouched.take_front(bytes).begin);
  ++slab.in_use;
  if (slab.free == nullptr && slab.untouched.size() < bytes) slab.leave();
  return block;
}

void BlockPool::return_to_slab(void* block, std::size_t size_class) {
  Slab& slab = *pointer_at<Slab>(round_down(address_of(block), slab_bytes));
  slab.free = new (block) Slab::FreeBlock{slab.free};
  if (slab.link == nullptr) slab.join(with_room_[size_class]);
  if (--slab.in_use != 0) return;
  slab.leave();
  mappings_.give_back(&slab, slab_bytes);
}

}  // namespace tenure::gc
