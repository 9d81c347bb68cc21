#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <tenure/detail/export.h>

namespace tenure::detail {

/// The one of `words` that `typed` most likely meant, unless none comes close.
[[nodiscard]] TENURE_API std::optional<std::string> nearest_word(
    std::string_view typed, std::span<const std::string> words);

/// Text for `Options::parse()` that has the options in `text`, and then `words`, whatever is in
/// those. Throws `OptionError`.
[[nodiscard]] TENURE_API std::string with_words(std::string_view text,
                                                std::span<const std::string> words);

}  // namespace tenure::detail
