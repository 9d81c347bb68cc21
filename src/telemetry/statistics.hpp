#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include <tenure/c/inspection.h>

#include "base/list.hpp"
#include "telemetry/events.hpp"

namespace tenure {

/// Counts durations in buckets that are less than 1% wide.
class DurationHistogram {
 public:
  void add(Duration duration);
  /// The upper edge of the bucket that holds the given quantile; 0 if there is none.
  [[nodiscard]] Duration quantile(double share) const;

 private:
  static constexpr unsigned precision_bits = 7;
  static constexpr unsigned max_bits = 42;  // Over an hour.

  std::array<std::uint32_t, (max_bits - precision_bits + 1) << precision_bits> counts_{};
  std::uint64_t total_ = 0;
};

/// Sums a heap's events.
class StatisticsSink final : public EventSink {
 public:
  void on_collection(const CollectionEvent& event) override;
  void on_delay(const DelayEvent& event) override;
  /// For a pause that belongs to no collection, such as a census.
  void on_pause(Duration duration);
  void before_fork() override { mutex_.lock(); }
  void after_fork(bool /*in_child*/) override { mutex_.unlock(); }

  /// The members that come from events; the rest are 0.
  [[nodiscard]] tenure_statistics totals() const;
  /// Each node is the kernel's id, or TENURE_ANY_NODE.
  [[nodiscard]] std::uint64_t relocated_bytes(int source, int target, int worker) const;

 private:
  void add_pause(Duration duration);
  void add_traffic(const NodeTraffic& traffic);

  mutable std::mutex mutex_;
  tenure_statistics totals_{};
  DurationHistogram pauses_;
  DurationHistogram delays_;
  List<NodeTraffic> traffic_;
};

}  // namespace tenure
