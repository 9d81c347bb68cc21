#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <tenure/c/inspection.h>
#include <tenure/detail/inspection_wire.hpp>

#include "inspect/descriptor.hpp"

namespace tenure::tool {

namespace wire = detail::wire;

struct Message {
  wire::Kind kind;
  std::uint64_t first;
  std::uint64_t second;
  std::string data;
};
using Reply = std::vector<Message>;

struct HeapSummary {
  std::chrono::steady_clock::time_point time;
  tenure_statistics statistics{};
  std::uint64_t heap_count = 0;
  bool is_recording = false;
  std::string collector;
  std::string collector_reason;
  std::string limit_reason;
};

/// One heap of another process.
struct Target {
  pid_t process = 0;
  std::uint64_t heap = 0;  ///< The oldest is 0.

  /// It reads the whole reply before it does anything with it, since a pause may be waiting.
  /// Throws what connect_to() does, or std::runtime_error with the process's own complaint.
  Reply ask(wire::Verb verb, std::chrono::nanoseconds time = {},
            const Descriptor& file = Descriptor{}) const;

  [[nodiscard]] HeapSummary summarize() const;
};

}  // namespace tenure::tool
