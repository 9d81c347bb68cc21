#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace tenure {

/// Owns a file descriptor, or none if it is negative. Closing it leaves `errno` as it was.
class OwnedDescriptor {
 public:
  OwnedDescriptor() = default;
  explicit OwnedDescriptor(int number) : number_{number} {}
  OwnedDescriptor(OwnedDescriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  OwnedDescriptor& operator=(OwnedDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~OwnedDescriptor() {
    const int error = errno;
    if (number_ >= 0) close(number_);
    errno = error;
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace tenure
