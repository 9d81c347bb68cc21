// Files as a pause may use them: with no malloc, no change to errno and no cancellation point.
#pragma once

#include <fcntl.h>

#include <span>
#include <string_view>
#include <utility>

#include "platform/system_call.hpp"

namespace tenure::gc {

/// Owns a descriptor, or none if its number is negative.
class RawDescriptor {
 public:
  RawDescriptor() = default;
  explicit RawDescriptor(long number) : number_{static_cast<int>(number)} {}
  [[nodiscard]] static RawDescriptor for_reading(const char* path) {
    return RawDescriptor{system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)};
  }

  RawDescriptor(RawDescriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  RawDescriptor& operator=(RawDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~RawDescriptor() {
    if (is_open()) system_call(SYS_close, number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

/// As much of a file in /proc as fits in `room`. Empty if it cannot be read.
[[nodiscard]] inline std::string_view read_proc_file(const char* path, std::span<char> room) {
  const RawDescriptor file = RawDescriptor::for_reading(path);
  const long bytes = system_call(SYS_read, file.number(), room.data(), room.size());
  return {room.data(), bytes > 0 ? static_cast<std::size_t>(bytes) : 0};
}

}  // namespace tenure::gc
