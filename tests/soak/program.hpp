#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "soak/commons.hpp"

namespace tenure::soak {

/// What the threads of one round share.
struct Stage {
  Heap& heap;
  Commons& commons;
  std::atomic<std::size_t>& open_fates;
  std::uint64_t habits;  ///< Seeds which actions the round leaves out, and which it favours.
};

/// Takes random steps on a graph of its own, of about `budget` bytes, and on the commons. The
/// thread must be attached. Aborts when the heap does anything that the API does not allow.
void run_program(const Stage& stage, std::uint64_t seed, std::size_t steps, std::size_t budget);

}  // namespace tenure::soak
