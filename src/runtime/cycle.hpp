#pragma once

#include <optional>
#include <string_view>

#include "runtime/runtime.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// One collection. Its phases run through here, so that no pause and no CPU time goes unreported.
class Cycle {
 public:
  Cycle(Runtime& runtime, Scope scope, std::string_view name, std::string_view why);

  /// Stops the world for `body`. `waiting_since` is for a mutator that was held up before it could
  /// even ask.
  void pause(std::string_view phase, FunctionRef<void(const WorldStopped&)> body,
             std::optional<Instant> waiting_since = {});
  /// Runs `body` while the program runs. Consecutive calls with one name make one phase.
  void concurrently(std::string_view phase, FunctionRef<void()> body);

  [[nodiscard]] CollectionEvent& event() { return event_; }
  /// Emits the event.
  void finish();

 private:
  [[nodiscard]] HeapUsage usage() const;
  void measure_cpu(FunctionRef<void()> body);

  Runtime& runtime_;
  CollectionEvent event_;
};

}  // namespace tenure::gc
