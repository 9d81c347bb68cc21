#pragma once

#include <stdexcept>

namespace tenure::tool {

/// Ends the command with status 2. Any other exception ends it with status 1.
class BadInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace tenure::tool
