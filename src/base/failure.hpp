#pragma once

#include <stdexcept>
#include <string>

#include <tenure/c/status.h>

namespace tenure::gc {

/// An error on its way to the API, which turns it into a status.
class Failure : public std::runtime_error {
 public:
  Failure(tenure_status status, const std::string& message)
      : std::runtime_error{message}, status_{status} {}

  [[nodiscard]] tenure_status status() const { return status_; }

 private:
  tenure_status status_;
};

}  // namespace tenure::gc
