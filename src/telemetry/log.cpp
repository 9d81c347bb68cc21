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

// A sink must not throw, so without the memory to word an entry, the log goes without it.
template <class Compose>
void write_entry(const LogOutput& output, Compose compose) {
  if_memory_allows([&] {
    LogLines lines;
    compose(lines);
    output.write(lines);
  });
}

}  // namespace

LogSink::LogSink(const Plan& plan, Instant start)
    : topics_{plan.log.topics},
      wording_{make_wording(plan.log.style, start)},
      output_{plan.log, start} {
  if (plan.given.print_flags.value_or(false)) print_flags(plan);
  write_entry(output_, [&](LogLines& lines) {
    if (topics_.gc) wording_->describe_heap(plan, lines);
    if (topics_.areas) wording_->describe_area_sizes(plan.areas, lines);
  });
}

void LogSink::on_collection(const CollectionEvent& event) {
  write_entry(output_, [&](LogLines& lines) {
    if (topics_.phases) wording_->describe_phases(event, lines);
    if (topics_.areas) wording_->describe_area_use(event, lines);
    if (topics_.gc) wording_->describe_collection(event, lines);
  });
}

void LogSink::on_stall(const StallEvent& event) {
  if (!topics_.gc) return;
  write_entry(output_, [&](LogLines& lines) { wording_->describe_stall(event, lines); });
}

}  // namespace tenure
