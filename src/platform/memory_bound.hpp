// The limits that a process's control groups put on memory, and what counts against each.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "platform/cgroup.hpp"

namespace tenure {

/// One file that may limit the memory of a group, and what it said last.
struct MemoryBound {
  enum class Kind {
    v1_limit,
    v1_inherited_limit,  ///< Only v1 tells of limits above the mount.
    v2_limit,
    v2_throttle  ///< Past it the kernel kills nothing, but slows the group almost to a halt.
  };

  Kind kind;
  std::string directory;
  std::optional<std::size_t> bytes;  ///< At most the machine's memory.

  [[nodiscard]] std::string file() const;

  /// Only a file that says so lifts a limit. One that is missing, closed or odd changes nothing.
  void read_limit(std::size_t machine_bytes);

  /// What all of the group's processes hold that the kernel cannot drop to make room.
  [[nodiscard]] std::optional<std::size_t> read_held_bytes() const;
};

/// Those of the group and of its ancestors, each read once.
[[nodiscard]] std::vector<MemoryBound> read_memory_bounds(const Cgroup& group,
                                                          std::size_t machine_bytes);

}  // namespace tenure
