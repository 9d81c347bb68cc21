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

}  // namespace tenure::detail
