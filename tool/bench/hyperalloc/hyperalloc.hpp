// Amazon's HyperAlloc workload: workers allocate at a set rate into queues of mid-lived objects,
// and pass a few of those on to a long-lived store. Its MB is 2^20 bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tenure/cpp/heap.hpp>

#include "bench/outcome.hpp"
#include "bench/progress.hpp"

namespace tenure::tool {

constexpr std::int64_t bytes_per_mb = 1 << 20;

struct HyperAllocSettings {
  std::int64_t mb_per_second = 1024;
  double seconds = 60;
  double ramp_up_seconds = 0;
  int workers = 4;
  std::int64_t long_lived_mb = 64;
  std::int64_t mid_lived_mb = 64;
  std::uint32_t min_object_bytes = 128;
  std::uint32_t max_object_bytes = 1024;  ///< Exclusive, unless it equals the minimum.
  std::int64_t prune_ratio = 50;
  std::uint32_t reshuffle_ratio = 100;
  std::optional<double> smoothness;  ///< Selects the bursty allocator.
  std::string result_file;
  std::string rate_log;
};

/// Throws `BadInput` for sizes in the wrong order, or for a file that cannot be written.
Outcome run_hyperalloc(Heap& heap, HyperAllocSettings settings, Progress& progress);

}  // namespace tenure::tool
