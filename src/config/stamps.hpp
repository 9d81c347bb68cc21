// What tells one run from another, in the names of files and in front of the log's lines.
#pragma once

#include <ctime>
#include <string>
#include <string_view>

namespace tenure {

enum class Zone { local, utc };

/// `pattern` is as for strftime().
[[nodiscard]] std::string format_time(std::time_t time, const char* pattern, Zone zone);

[[nodiscard]] std::string host_name();

/// Replaces `%p` by the process id, `%t` by `time`, `%hn` by the host's name, and `%%` by `%`.
[[nodiscard]] std::string expand_name(std::string_view name, std::string_view time);

}  // namespace tenure
