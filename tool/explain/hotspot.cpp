#include "explain/hotspot.hpp"

#include <algorithm>
#include <bit>

namespace tenure::tool {
namespace {

constexpr std::size_t MiB = 1 << 20;
constexpr std::size_t server_class_bytes = 1792 * MiB;
constexpr std::size_t most_memory_counted = MiB * 1024 * 128;
constexpr std::size_t small_machine_heap_bytes = 130'862'280;

// Compressed pointers reach 32 GiB, of which the first 2 GiB and one unit of alignment are lost.
std::size_t compressed_pointer_heap_bytes(bool is_g1) {
  return MiB * (30 * 1024 - (is_g1 ? 32 : 2));
}

// Half of a small machine, then flat, then a quarter.
std::size_t unaligned_max_heap(std::size_t memory_bytes, bool is_g1) {
  if (memory_bytes / 2 < small_machine_heap_bytes) return memory_bytes / 2;
  return std::clamp(memory_bytes / 4, small_machine_heap_bytes,
                    compressed_pointer_heap_bytes(is_g1));
}

std::size_t g1_region_bytes(std::size_t heap_bytes) {
  return std::clamp(std::bit_ceil(heap_bytes / 2048), MiB, 32 * MiB);
}

}  // namespace

HotSpotChoice hotspot_choice(unsigned cpus, std::size_t memory_bytes) {
  const bool is_g1 = cpus >= 2 && memory_bytes >= server_class_bytes;
  const std::size_t counted = std::min(memory_bytes, most_memory_counted);
  const std::size_t max_heap = unaligned_max_heap(counted, is_g1);
  const std::size_t alignment = std::max(2 * MiB, is_g1 ? g1_region_bytes(max_heap) : 0);
  const auto align = [alignment](std::size_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment;
  };
  const unsigned threads = cpus <= 8 ? cpus : 8 + (cpus - 8) * 5 / 8;
  return {.collector = is_g1 ? "G1" : "Serial",
          .initial_heap_bytes = align(std::min(std::max(counted / 64, 8 * MiB), max_heap)),
          .max_heap_bytes = align(max_heap),
          .parallel_gc_threads = is_g1 ? threads : 0,
          .concurrent_gc_threads = is_g1 ? std::max(1U, (threads + 2) / 4) : 0,
          .common_pool_threads = std::max(1U, cpus - 1)};
}

}  // namespace tenure::tool
