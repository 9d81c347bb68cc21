#pragma once

#include <memory>

#include "config/plan.hpp"
#include "telemetry/events.hpp"
#include "telemetry/log_output.hpp"

namespace tenure {

/// Puts events into the words of one style of log. Each call appends to `lines`.
class LogWording {
 public:
  virtual ~LogWording() = default;
  virtual void describe_heap(const Plan& plan, LogLines& lines) const = 0;
  virtual void describe_area_sizes(const AreaSizes& sizes, LogLines& lines) const = 0;
  virtual void describe_collection(const CollectionEvent& event, LogLines& lines) const = 0;
  virtual void describe_phases(const CollectionEvent& event, LogLines& lines) const = 0;
  virtual void describe_area_use(const CollectionEvent& event, LogLines& lines) const = 0;
  virtual void describe_delay(const DelayEvent& event, LogLines& lines) const = 0;
  virtual void describe_failure(const OutOfMemoryEvent& event, LogLines& lines) const = 0;
  virtual void describe_summary(const DelaySummary& summary, LogLines& lines) const = 0;
};

/// Times in the text count from `start`.
[[nodiscard]] std::unique_ptr<const LogWording> make_wording(LogStyle style, Instant start);

}  // namespace tenure
