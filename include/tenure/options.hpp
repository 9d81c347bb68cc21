#pragma once

#include <stdexcept>
#include <string_view>

#include <tenure/detail/export.h>

namespace tenure {

/// The four collectors.
enum class CollectorKind { serial, parallel, regional, concurrent };

/// An option that is unknown, malformed, or at odds with another.
class TENURE_API OptionError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// How to set up a heap. What is left unset comes from `TENURE_OPTIONS`, or else is chosen.
struct TENURE_API Options {
  /// Reads text such as `--collector=regional --heap=1g`. Throws `OptionError`.
  static Options parse(std::string_view text);
};

}  // namespace tenure
