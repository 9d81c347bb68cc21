#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <tenure/cpp/heap.hpp>

namespace tenure::soak {

/// One run of the random program on a heap of its own.
struct Round {
  std::uint64_t seed = 0;
  std::string options;  ///< The heap's.
  std::size_t threads = 1;
  std::size_t steps = 0;  ///< Of all threads together.
  /// Until the heap has had this many, a thread that has taken its steps starts on a new graph.
  std::size_t least_collections = 0;
};

/// A round with a small heap, and a random choice of threads, checks, delays and faults.
[[nodiscard]] Round random_round(std::uint64_t seed, std::string_view collector);

/// Returns the heap's last statistics, or aborts at the first fault. A seed fixes each thread's
/// random numbers, but not how the threads interleave.
Statistics play(const Round& round);

}  // namespace tenure::soak
