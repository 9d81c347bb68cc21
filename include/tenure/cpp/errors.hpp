// The exceptions of the C++ API.
#pragma once

#include <array>
#include <cstdio>
#include <new>
#include <stdexcept>

#include <tenure/c/status.h>
#include <tenure/detail/fast_paths.h>
#include <tenure/options.hpp>

namespace tenure {

/// The heap or the process has no room. The heap stays usable.
class TENURE_API OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const char* message) noexcept {
    std::snprintf(message_.data(), message_.size(), "%s", message);
  }
  [[nodiscard]] const char* what() const noexcept override { return message_.data(); }

 private:
  std::array<char, 256> message_{};  // Not a string, which would need memory.
};

/// A call broke one of the library's rules, as by allocating on a thread that is not attached.
class TENURE_API UsageError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_last_error() {
  switch (tenure_last_status()) {
    case TENURE_OUT_OF_MEMORY: throw OutOfMemory{tenure_last_error()};
    case TENURE_INVALID_OPTION: throw OptionError{tenure_last_error()};
    case TENURE_SYSTEM_ERROR: throw std::runtime_error{tenure_last_error()};
    default: throw UsageError{tenure_last_error()};
  }
}

inline void check(tenure_status status) {
  if (status != TENURE_OK) throw_last_error();
}

template <class T>
[[gnu::always_inline]] inline T* check(T* result) {
  if (TENURE_UNLIKELY(result == nullptr)) throw_last_error();
  return result;
}

}  // namespace detail
}  // namespace tenure
