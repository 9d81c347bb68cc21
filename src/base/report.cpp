#include "base/report.hpp"

#include <cstdio>
#include <cstdlib>

#include "base/cancellation.hpp"

namespace tenure {

void warn(std::string_view message) {
  const CancellationDeferred deferred;
  std::fprintf(stderr, "tenure: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

void fail(std::string_view message) {
  std::fprintf(stderr, "tenure: fatal: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

}  // namespace tenure
