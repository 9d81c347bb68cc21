#include "platform/futex_wait.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <span>
#include <string>

#include "platform/files.hpp"

namespace tenure {

bool FutexWait::is_for_own_mutex() const {
#ifdef __GLIBC__
  // The kernel does the reading, since the sleeper may have woken and freed the memory.
  pid_t owner = 0;
  return read_part_of_file("/proc/thread-self/mem",
                           word + offsetof(pthread_mutex_t, __data.__owner),
                           std::as_writable_bytes(std::span{&owner, 1})) &&
         owner == gettid();
#else
  return false;
#endif
}

// The file holds "running", or else the number of the call and its arguments.
std::optional<FutexWait> futex_wait_of(pid_t thread) {
  const std::string text =
      read_small_file("/proc/self/task/" + std::to_string(thread) + "/syscall");
  long call = 0;
  std::uintptr_t word = 0;
  std::uintptr_t operation = 0;
  std::uintptr_t timeout = 0;
  const int fields = std::sscanf(text.c_str(), "%ld %" SCNxPTR " %" SCNxPTR " %*s %" SCNxPTR, &call,
                                 &word, &operation, &timeout);
  if (fields != 4 || call != SYS_futex) return std::nullopt;
  const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI) {
    return std::nullopt;
  }
  return FutexWait{word, timeout != 0};
}

}  // namespace tenure
