#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <tenure/detail/export.h>
#include <tenure/options.hpp>

namespace tenure {

/// One thing that was found or decided, as text for people.
struct Finding {
  std::string name;
  std::string value;
  std::string origin;  ///< The file that it was read from, or the reason for it.
};

/// How a heap would be set up here and now, and why.
struct Explanation {
  unsigned cpus = 0;
  std::size_t memory_bytes = 0;
  CollectorKind collector = CollectorKind::serial;
  std::size_t min_heap_bytes = 0;
  std::size_t max_heap_bytes = 0;
  unsigned parallel_workers = 0;
  unsigned concurrent_workers = 0;
  std::size_t area_min_bytes = 0;
  std::size_t area_preferred_bytes = 0;
  std::size_t area_waste_limit_bytes = 0;
  bool prints_flags = false;

  std::vector<Finding> found;     ///< What the machine has and the container allows.
  std::vector<Finding> choices;   ///< What follows from that and from the options.
  std::vector<Finding> settings;  ///< Every option's value in force.
  std::vector<std::string> warnings;
};

/// What `Heap{options}` would do, without creating a heap. Throws `OptionError`.
[[nodiscard]] TENURE_API Explanation explain(const Options& options = {});

}  // namespace tenure
