// NUMA: does data stay on its owner's node when the collector moves it?
#pragma once

#include <cstddef>
#include <tenure/cpp/heap.hpp>

#include "bench/outcome.hpp"
#include "bench/progress.hpp"

namespace tenure::tool {

struct LocalitySettings {
  std::size_t live_mib = 320;

  /// Room for the live data, as much garbage, and the first copies.
  [[nodiscard]] std::size_t heap_bytes() const { return (3 * live_mib + 64) << 20; }
};

Outcome run_locality(Heap& heap, const LocalitySettings& settings, Progress& progress);

}  // namespace tenure::tool
