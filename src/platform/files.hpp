#pragma once

#include <string>

namespace tenure {

/// The text of a small file, such as one under /proc. Empty if it cannot be read.
[[nodiscard]] std::string read_small_file(const std::string& path);

/// Then no file can be read, whatever it says.
[[nodiscard]] bool is_out_of_descriptors();

[[nodiscard]] bool is_directory(const std::string& path);

}  // namespace tenure
