#include "telemetry/log.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "config/settings.hpp"

namespace tenure {
namespace {

void print_flags(const Plan& plan) {
  std::string text = "[Tenure flags]\n";
  for (const Finding& setting : settings_of(plan)) {
    text +=
        fmt::format("  --{:<20} = {:<16} {{{}}}\n", setting.name, setting.value, setting.origin);
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace

// A sink must not throw, so without the memory to word an entry, the log goes without it.
template <class Compose>
void LogSink::write_entry(Compose compose) {
  for (LogOutput& output : outputs_) {
    if_memory_allows([&] {
      LogLines lines;
      compose(output.topics(), lines);
      std::unique_lock lock{mutex_, std::defer_lock};
      if (output.is_file()) lock.lock();
      output.write(lines);
    });
  }
}

LogSink::LogSink(const Plan& plan, Instant start) : wording_{make_wording(plan.log.style, start)} {
  const auto add_output = [&](const LogPlan& log) {
    if (log.topics != LogTopics{}) outputs_.emplace_back(log, start);
  };
  add_output(plan.log);
  for (const LogPlan& log : plan.more_logs) add_output(log);

  if (plan.given.print_flags.value_or(false)) print_flags(plan);
  write_entry([&](const LogTopics& wanted, LogLines& lines) {
    if (wanted.gc) wording_->describe_heap(plan, lines);
    if (wanted.areas) wording_->describe_area_sizes(plan.areas, lines);
  });
}

void LogSink::on_collection(const CollectionEvent& event) {
  write_entry([&](const LogTopics& wanted, LogLines& lines) {
    if (wanted.phases) wording_->describe_phases(event, lines);
    if (wanted.areas) wording_->describe_area_use(event, lines);
    if (wanted.gc) wording_->describe_collection(event, lines);
  });
}

void LogSink::on_delay(const DelayEvent& event) {
  write_entry([&](const LogTopics& wanted, LogLines& lines) {
    if (wanted.gc) wording_->describe_delay(event, lines);
  });
}

void LogSink::on_out_of_memory(const OutOfMemoryEvent& event) {
  write_entry([&](const LogTopics& wanted, LogLines& lines) {
    if (wanted.gc) wording_->describe_failure(event, lines);
  });
}

void LogSink::on_summary(const DelaySummary& summary) {
  write_entry([&](const LogTopics& wanted, LogLines& lines) {
    if (wanted.gc) wording_->describe_summary(summary, lines);
  });
}

}  // namespace tenure
