#pragma once

#include <sys/types.h>

#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "platform/frame_names.hpp"
#include "telemetry/allocation_sampler.hpp"
#include "telemetry/events.hpp"

namespace tenure {

struct ThreadLabel {
  pid_t id;
  std::string name;

  [[nodiscard]] static ThreadLabel of_this_thread();
};

struct AllocationSample {
  Instant time;
  ThreadLabel thread;
  std::string type_name;
  std::size_t bytes;
  std::size_t area_bytes;  ///< 0 outside an area.
  std::size_t weight;      ///< Its own bytes, and those of the events that were passed over.
  SampleId id;
  gc::Backtrace backtrace;
};

/// Gathers samples from the allocating threads, for another that does the slow work of naming them.
class SampleTray {
 public:
  struct Contents {
    std::vector<AllocationSample> samples;
    Duration cost{};       ///< To the threads that took them.
    std::size_t lost = 0;  ///< For want of room or memory.
  };

  /// Empties it.
  void restart(std::size_t samples_per_second);
  void set_rate(std::size_t samples_per_second);

  void offer(const AllocationEvent& event);
  [[nodiscard]] Contents take();
  /// Leaves them there.
  void for_each(gc::FunctionRef<void(const AllocationSample&)> visit);

  /// Held across a fork.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

  static constexpr std::size_t most_samples = 16 * KiB;

 private:
  std::mutex mutex_;
  AllocationSampler sampler_;
  Contents contents_;
};

}  // namespace tenure
