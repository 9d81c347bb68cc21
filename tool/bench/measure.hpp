#pragma once

#include <functional>
#include <string>
#include <tenure/cpp/heap.hpp>

#include "bench/outcome.hpp"
#include "bench/progress.hpp"

namespace tenure::tool {

using Workload = std::function<Outcome(Heap&, Progress&)>;

/// Runs a workload in a new heap. Returns its name, its time, the heap's statistics, and then what
/// the workload itself found. The time includes creating the heap.
[[nodiscard]] Outcome measure(const std::string& name, const Options& options,
                              const Workload& workload);

}  // namespace tenure::tool
