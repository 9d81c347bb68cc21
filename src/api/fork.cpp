#include "api/fork.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include <tenure/c/heap.h>

#include "api/errors.hpp"
#include "base/report.hpp"
#include "runtime/fork.hpp"

namespace tenure::gc {
namespace {

void take_fork_step(FunctionRef<void()> step) {
  TENURE_CHECK(guarded(step) == TENURE_OK, tenure_last_error());
}

// The first to register is the last to prepare. So other libraries take their locks before the
// world stops, while the threads that hold those can still let go of them.
[[gnu::constructor(101)]] void handle_forks_from_the_start() { handle_forks(); }

}  // namespace

bool handle_forks() {
  static const bool is_registered =
      pthread_atfork([] { take_fork_step([] { before_fork(); }); },
                     [] { take_fork_step([] { after_fork(false); }); },
                     [] { take_fork_step([] { after_fork(true); }); }) == 0;
  return is_registered;
}

}  // namespace tenure::gc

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
