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

/// The pieces between separators that lie outside quotes, the empty ones too. Quotes stay.
[[nodiscard]] std::vector<std::string_view> split_outside_quotes(std::string_view text,
                                                                 char separator);

/// Without the quotes, if one pair encloses all of it.
[[nodiscard]] std::string_view unquoted(std::string_view text);

/// The flag that `word` most likely meant, unless none comes close. `word` may hold a value.
[[nodiscard]] std::optional<std::string> nearest_flag(std::string_view word,
                                                      std::span<const std::string> flags);

}  // namespace tenure
