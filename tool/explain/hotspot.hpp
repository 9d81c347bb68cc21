#pragma once

#include <cstddef>
#include <string_view>

namespace tenure::tool {

/// What a 64-bit HotSpot JVM chooses when it is given no flags, as measured on JDK 17 and 25.
struct HotSpotChoice {
  std::string_view collector;  ///< "Serial" or "G1".
  std::size_t initial_heap_bytes = 0;
  std::size_t max_heap_bytes = 0;
  unsigned parallel_gc_threads = 0;
  unsigned concurrent_gc_threads = 0;
  unsigned common_pool_threads = 0;
};

[[nodiscard]] HotSpotChoice hotspot_choice(unsigned cpus, std::size_t memory_bytes);

}  // namespace tenure::tool
