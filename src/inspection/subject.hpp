#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "inspection/growth_watch.hpp"
#include "inspection/routes.hpp"
#include "platform/forgettable_mutex.hpp"
#include "runtime/runtime.hpp"
#include "telemetry/flight/flight_recorder.hpp"
#include "telemetry/sample_tray.hpp"

namespace tenure::inspection {

/// A heap, as something to look into: for `tenure inspect`, and for its own recording.
class Subject final : public EventSink {
 public:
  /// It runs the runtime's errands from now on.
  Subject(Runtime& runtime, FlightRecorder& recorder);

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] FlightRecorder& recorder() const { return recorder_; }
  /// Whoever serves a request holds it, and the heap is not destroyed meanwhile.
  [[nodiscard]] std::mutex& in_use() { return in_use_; }

  /// Walks the graph in a pause. Throws std::bad_alloc.
  PauseTimes look(GraphVisitor& visitor);
  /// Returns false if it would have to happen inside an allocation, and none has come.
  [[nodiscard]] bool collect(Effort effort);

  /// Samples allocations until stop_watching(). `period` is about how long that will be. It forgets
  /// those of any earlier watch.
  void watch(Duration period);
  void stop_watching();
  /// For each route, the line that made the most of what was sampled while watching.
  [[nodiscard]] std::map<Routes::Id, std::string> find_sites(const Routes& routes);

  [[nodiscard]] bool wants_samples() const override {
    return is_watching_.load(std::memory_order_relaxed);
  }
  void on_allocation(const AllocationEvent& event) override;
  void on_collection(const CollectionEvent& event) override;
  void on_live_data(const LiveDataEvent& event) override;
  void before_fork() override { tray_.mutex().lock(); }
  void after_fork(bool in_child) override;

 private:
  [[nodiscard]] bool may_collect_from_outside() const;
  void run(Errand errand);
  void record_holders(bool has_failed);

  Runtime& runtime_;
  FlightRecorder& recorder_;
  ForgettableMutex in_use_;

  std::atomic<bool> is_watching_{false};
  SampleTray tray_;

  GrowthWatch growth_;  // Collections take turns, which guards it.
  std::atomic<std::uint64_t> latest_collection_{0};
  std::atomic<unsigned> collecting_errands_done_{0};
  Signal errand_done_;
};

}  // namespace tenure::inspection
