#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace tenure {

/// The text of a small file, such as one under /proc. Empty if it cannot be read.
[[nodiscard]] std::string read_small_file(const std::string& path);

/// Says whether it could fill all of `part`.
[[nodiscard]] bool read_part_of_file(const std::string& path, std::uint64_t offset,
                                     std::span<std::byte> part);

/// Then no file can be read, whatever it says.
[[nodiscard]] bool is_out_of_descriptors();

[[nodiscard]] bool is_directory(const std::string& path);

}  // namespace tenure
