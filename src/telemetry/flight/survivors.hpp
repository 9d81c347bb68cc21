#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "telemetry/sample_tray.hpp"

namespace tenure::flight {

/// A sampled object that may still be alive.
struct Survivor {
  SampleId id;
  Instant allocation_time;
  ThreadLabel thread;
  std::string type_name;
  std::size_t bytes;
  std::vector<const gc::Frame*> frames;  ///< The innermost few.
  bool is_truncated;
  double weight;  ///< The bytes that it stands for.
};

/// Follows sampled objects from one census to the next, in bounded memory. Whenever there are too
/// many, it keeps those with the most weight over a random number, which is a fair draw by bytes:
/// Duffield, Lund and Thorup's priority sampling (JACM, 2007).
class Survivors {
 public:
  static constexpr std::size_t most_reported = 256;  ///< As in the JDK.
  static constexpr std::size_t most_unjudged = 8 * KiB;
  static constexpr std::size_t most_frames = 12;

  void add(const AllocationSample& sample, std::span<const gc::Frame* const> frames);

  /// Forgets those that were made before `start` and are not among the `living`, which are in
  /// order. Returns the others that were made before it.
  [[nodiscard]] std::span<const Survivor> judge(Instant start, std::span<const SampleId> living);

 private:
  // The many that have yet to die must not crowd out the few that are known to live.
  std::vector<Survivor> unjudged_;
  std::vector<Survivor> judged_;
  double least_unjudged_priority_ = 0;
};

}  // namespace tenure::flight
