// The workloads that have Java and Boehm twins in bench/. Each makes the same allocations and
// stores as its twins, in the same order. `scale` multiplies both the live set and the work.
#pragma once

#include <cstdint>
#include <tenure/cpp/heap.hpp>

#include "bench/outcome.hpp"
#include "bench/progress.hpp"

namespace tenure::tool {

/// Beyond this, the twins' 32-bit counters would overflow.
constexpr std::uint32_t max_scale = 100;

Outcome run_trees(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_ring(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_graph(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_map(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_cache(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_splay(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_trie(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_weak(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_script(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_text(Heap& heap, std::uint32_t scale, Progress& progress);
Outcome run_index(Heap& heap, std::uint32_t scale, Progress& progress);

}  // namespace tenure::tool
