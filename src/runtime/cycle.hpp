#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "runtime/admission/allowance.hpp"
#include "runtime/workers.hpp"
#include "runtime/world.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// What a heap's collections are timed, measured and numbered with. They take turns to use it.
struct Journal {
  World& world;
  Workers& workers;
  const PageHeap& heap;
  const Allowance& allowance;
  std::function<void(CollectionEvent&)> announce;
  std::uint64_t collections_begun = 0;
};

/// One collection. Its phases run through here, so that no pause and no CPU time goes unreported.
class Cycle {
 public:
  Cycle(Journal& journal, Scope scope, std::string_view name, std::string_view why);

  /// Stops the world for `body`.
  void pause(std::string_view phase, FunctionRef<void(const WorldStopped&)> body);
  /// Runs `body` while the program runs. Consecutive calls with one name make one phase.
  void concurrently(std::string_view phase, FunctionRef<void()> body);

  [[nodiscard]] CollectionEvent& event() { return event_; }
  /// Emits the event.
  void finish();

 private:
  [[nodiscard]] HeapUsage usage() const;
  /// Returns the CPU time of all threads.
  Duration measure_cpu(FunctionRef<void()> body);

  Journal& journal_;
  CollectionEvent event_;
};

}  // namespace tenure::gc
