#pragma once

#include <string_view>

#include <tenure/options.hpp>

namespace tenure {

/// Throws `OptionError` for a member that was assigned a value which its option would refuse.
void check_ranges(const Options& options);

/// `options`, with what they leave open taken from `variable`, the text of `TENURE_OPTIONS`.
[[nodiscard]] Options merge_with_variable(Options options, std::string_view variable);

}  // namespace tenure
