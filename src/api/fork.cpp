#include "api/fork.hpp"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <new>
#include <system_error>

#include <tenure/c/heap.h>

#include "api/errors.hpp"
#include "base/report.hpp"
#include "platform/code_segment.hpp"
#include "runtime/fork.hpp"

namespace tenure::gc {
namespace {

void take_fork_step(FunctionRef<void()> step) {
  TENURE_CHECK(guarded(step) == TENURE_OK, tenure_last_error());
}

// The first to register is the last to prepare. So other libraries take their locks before the
// world stops, while the threads that hold those can still let go of them.
[[gnu::constructor(101)]] void handle_forks_from_the_start() { handle_forks(); }

// Any other may hold its locks across a fork, and the world cannot stop without it. So it must be
// left to register first.
bool allocator_is_standard() {
  void* (*const allocate)(std::size_t) = &::operator new;
  return share_a_segment(reinterpret_cast<Address>(&std::malloc),
                         reinterpret_cast<Address>(&gnu_get_libc_version)) &&
         share_a_segment(reinterpret_cast<Address>(allocate),
                         reinterpret_cast<Address>(&std::get_new_handler));
}

}  // namespace

bool handle_forks() {
  static const bool is_registered =
      pthread_atfork([] { take_fork_step([] { before_fork(); }); },
                     [] { take_fork_step([] { after_fork(false); }); },
                     [] { take_fork_step([] { after_fork(true); }); }) == 0;
  return is_registered;
}

}  // namespace tenure::gc

// No constructor has run yet, not even the C library's.
void tenure_detail_start_early() {
  [[maybe_unused]] static const bool is_first =
      tenure::gc::allocator_is_standard() && tenure::gc::handle_forks();
}

pid_t tenure_fork() {
  const pid_t child = fork();
  if (child >= 0) return child;
  const int error = errno;
  tenure::gc::guarded([&] {
    throw std::system_error{error, std::generic_category(), "cannot fork"};
  });
  errno = error;
  return child;
}
