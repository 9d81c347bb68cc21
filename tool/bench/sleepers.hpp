// Pauses with many stacks to scan: threads sleep deep in calls while another collects.
#pragma once

#include <tenure/cpp/heap.hpp>

#include "bench/outcome.hpp"
#include "bench/progress.hpp"

namespace tenure::tool {

struct SleepersSettings {
  int threads = 1000;
  int frames = 100;
  int fibers = 0;  ///< Parked, each with one object.
  int roots = 0;
  int collections = 50;
};

Outcome run_sleepers(Heap& heap, const SleepersSettings& settings, Progress& progress);

}  // namespace tenure::tool
