// No exception crosses the C API.
#pragma once

#include <cerrno>
#include <string>
#include <type_traits>

#include <tenure/c/status.h>

#include "base/failure.hpp"
#include "runtime/preemption.hpp"

namespace tenure::gc {

/// Makes the exception being handled this thread's last error, and returns its status.
tenure_status note_exception() noexcept;

/// Runs `body`. One that returns nothing gives a status; any other gives null or 0 if it fails.
/// One that succeeds leaves `errno` alone, which `make<Error>(errno)` reads after it has allocated.
template <class Body>
auto guarded(Body body) {
  using Result = std::invoke_result_t<Body>;
  const InLibrary inside;
  const int programs_error = errno;
  try {
    if constexpr (std::is_void_v<Result>) {
      body();
      errno = programs_error;
      return TENURE_OK;
    } else {
      const Result result = body();
      errno = programs_error;
      return result;
    }
  } catch (const std::exception&) {
    const tenure_status status = note_exception();
    if constexpr (std::is_void_v<Result>) {
      return status;
    } else {
      return Result{};
    }
  }
}

inline void require(bool condition, const char* message) {
  if (!condition) throw Failure{TENURE_INVALID_ARGUMENT, message};
}

/// For bits that are no value.
[[nodiscard]] std::string complaint_about(std::uintptr_t bits);

/// Throws Failure if the thread cannot be attached.
[[nodiscard]] Mutator& attach_or_throw();

[[nodiscard]] inline Mutator& running_mutator() {
  Mutator* mutator = Mutator::running();
  return mutator != nullptr ? *mutator : attach_or_throw();
}

/// The object that an argument points to or into, which must lie in this thread's heap.
[[nodiscard]] Object object_argument(const void* payload);

}  // namespace tenure::gc
