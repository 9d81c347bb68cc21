#pragma once

#include <memory>

#include "config/plan.hpp"
#include "telemetry/events.hpp"
#include "telemetry/log_output.hpp"
#include "telemetry/log_wording.hpp"

namespace tenure {

/// The GC log. It prints only what the plan asks for. It holds no lock, so a fork needs no care.
class LogSink final : public EventSink {
 public:
  /// Prints what belongs at a heap's start, and every option if `--print-flags` was given.
  /// Throws `OptionError` if the log's file cannot be opened.
  explicit LogSink(const Plan& plan, Instant start = Clock::now());

  void on_collection(const CollectionEvent& event) override;
  void on_stall(const StallEvent& event) override;

 private:
  LogTopics topics_;
  std::unique_ptr<const LogWording> wording_;
  LogOutput output_;
};

}  // namespace tenure
