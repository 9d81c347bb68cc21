#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenure {

/// Splits text at white space, except inside quotes or plainly inside one option. Throws
/// `OptionError`.
[[nodiscard]] std::vector<std::string> split_words(std::string_view text);

/// The flag that `word` most likely meant, unless none comes close. `word` may hold a value.
[[nodiscard]] std::optional<std::string> nearest_flag(std::string_view word,
                                                      std::span<const std::string> flags);

}  // namespace tenure
