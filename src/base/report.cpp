#include "base/report.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "base/cancellation.hpp"

namespace tenure {
namespace {

// Invariant no-malloc-in-pause: a stopped thread may hold the lock of `stderr`.
void print_line(std::string_view prefix, std::string_view message) {
  const CancellationDeferred deferred;
  const auto part = [](std::string_view text) {
    return iovec{const_cast<char*>(text.data()), text.size()};
  };
  const std::array parts{part(prefix), part(message), part("\n")};
  while (writev(STDERR_FILENO, parts.data(), parts.size()) < 0 && errno == EINTR) continue;
}

}  // namespace

void warn(std::string_view message) { print_line("tenure: warning: ", message); }

void fail(std::string_view message) {
  print_line("tenure: fatal: ", message);
  std::abort();
}

}  // namespace tenure
