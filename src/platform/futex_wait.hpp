// What another thread of this process sleeps on.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace tenure {

/// Every kind of lock, condition variable and join sleeps in one of these.
struct FutexWait {
  std::uintptr_t word;
  bool has_timeout;

  /// Whether the word is that of a pthread mutex which the calling thread holds.
  [[nodiscard]] bool is_for_own_mutex() const;
};

/// Empty if the thread runs, can run or sleeps in some other call, or if /proc will not tell.
[[nodiscard]] std::optional<FutexWait> futex_wait_of(pid_t thread);

}  // namespace tenure
