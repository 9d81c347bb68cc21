// What the kernel says of this process, and the limits that it puts on it alone.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenure {

/// This process's folder. /proc/self loses its memory and its mounts when the main thread leaves.
constexpr const char* own_proc_folder = "/proc/thread-self";

/// The text of the `status` file. Empty if it cannot be read.
[[nodiscard]] std::string read_own_status();

/// The bytes in a line such as "VmRSS:  12 kB".
[[nodiscard]] std::optional<std::size_t> bytes_of(std::string_view key, std::string_view lines);

/// The CPUs or nodes in a list such as "0-3,8". Empty for anything else.
[[nodiscard]] std::vector<int> parse_id_list(std::string_view list);

/// Resident memory that the kernel cannot drop: all but that of files on a disk.
[[nodiscard]] std::optional<std::size_t> undroppable_resident_bytes();

/// The most that has ever been resident. Asking needs no descriptor.
[[nodiscard]] std::size_t peak_resident_bytes();

/// What the process may still map under `ulimit -v`, and still make writable under `ulimit -d`.
[[nodiscard]] std::optional<std::size_t> addresses_left();
[[nodiscard]] std::optional<std::size_t> data_bytes_left();

}  // namespace tenure
