#include "runtime/runtimes.hpp"

#include <array>
#include <new>

#include "base/list.hpp"

namespace tenure::gc {
namespace {

// Made by its first use, under the lock. That may be a fork, so it needs no memory. It is never
// destroyed, since a heap may outlive any static.
List<Runtime*>& live_runtimes() {
  alignas(List<Runtime*>) static std::array<std::byte, sizeof(List<Runtime*>)> place;
  static auto& list = *new (place.data()) List<Runtime*>;
  return list;
}

}  // namespace

void runtimes::add(Runtime& runtime) {
  const std::scoped_lock lock{mutex()};
  live_runtimes().push_back(&runtime);
}

void runtimes::remove(Runtime& runtime) {
  const std::scoped_lock lock{mutex()};
  std::erase(live_runtimes(), &runtime);
}

std::mutex& runtimes::mutex() {
  static constinit std::mutex instance;
  return instance;
}

std::span<Runtime* const> runtimes::all() { return live_runtimes(); }

bool with_only_runtime(FunctionRef<void(Runtime&)> body) {
  const std::scoped_lock lock{runtimes::mutex()};
  if (live_runtimes().size() != 1) return false;
  body(*live_runtimes().front());
  return true;
}

}  // namespace tenure::gc
