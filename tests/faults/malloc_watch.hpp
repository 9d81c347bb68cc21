#pragma once

#include "base/function_ref.hpp"
#include "support/instrumentation.h"

namespace tenure::test {

/// While it lives, `before_call` runs before each call of malloc and its kin, on any thread and
/// from any library. Its own calls are not watched.
class MallocWatch {
 public:
  /// A sanitizer brings its own malloc.
  static constexpr bool is_possible = TENURE_UNDER_ASAN == 0 && TENURE_UNDER_TSAN == 0;

  explicit MallocWatch(gc::FunctionRef<void()> before_call);
  MallocWatch(const MallocWatch&) = delete;
  MallocWatch& operator=(const MallocWatch&) = delete;
  ~MallocWatch();

  /// For a call that takes such a lock in some other way.
  static void note_call();

 private:
  gc::FunctionRef<void()> before_call_;
};

}  // namespace tenure::test
