// What this process holds, read cheaply enough to ask every few milliseconds.
#pragma once

#include <cstddef>
#include <optional>

#include "base/units.hpp"

namespace tenure {

struct MemoryHeld {
  std::size_t mapped_bytes;
  std::size_t resident_bytes;  ///< Less those of files and of shared memory.
};

/// Empty without /proc, or without a free descriptor.
[[nodiscard]] std::optional<MemoryHeld> memory_held();

/// What malloc has handed out and not got back, or 0 if it does not tell. This takes malloc's
/// locks, and with glibc's, time in proportion to its free chunks.
[[nodiscard]] std::size_t malloc_bytes();

struct DescriptorsHeld {
  std::size_t open;
  std::size_t limit;
};

/// Asking needs no descriptor.
[[nodiscard]] DescriptorsHeld descriptors_held();

/// The open descriptors under `limit`, as they are counted where the kernel keeps no total.
[[nodiscard]] std::size_t count_descriptors_by_polling(std::size_t limit);

/// The time of the kernel's last tick, which is several times cheaper to read than `Clock`.
[[nodiscard]] Duration coarse_time();

}  // namespace tenure
