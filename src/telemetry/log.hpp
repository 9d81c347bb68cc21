#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "config/plan.hpp"
#include "telemetry/events.hpp"
#include "telemetry/log_output.hpp"
#include "telemetry/log_wording.hpp"

namespace tenure {

/// The GC log. It prints only what the plan asks for.
class LogSink final : public EventSink {
 public:
  /// Prints what belongs at a heap's start, and every option if `--print-flags` was given.
  /// Throws `OptionError` if the log's file cannot be opened.
  explicit LogSink(const Plan& plan, Instant start = Clock::now());

  void on_collection(const CollectionEvent& event) override;
  void on_delay(const DelayEvent& event) override;
  void on_summary(const DelaySummary& summary) override;
  void on_out_of_memory(const OutOfMemoryEvent& event) override;
  void before_fork() override { mutex_.lock(); }
  void after_fork(bool /*in_child*/) override { mutex_.unlock(); }

 private:
  template <class Compose>
  void write_entry(Compose compose);

  std::unique_ptr<const LogWording> wording_;
  std::mutex mutex_;  ///< Guards the outputs' files.
  std::vector<LogOutput> outputs_;
};

}  // namespace tenure
