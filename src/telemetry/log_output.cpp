#include "telemetry/log_output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <system_error>

#include "config/stamps.hpp"
#include "config/values.hpp"

namespace tenure {
namespace {

using std::chrono::milliseconds;

milliseconds since_1970() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

// ISO 8601, such as "2031-04-09T17:03:22.481+0200".
std::string format_timestamp(milliseconds time, Zone zone) {
  const std::time_t seconds = time.count() / 1000;
  return fmt::format("{}.{:03}{}", format_time(seconds, "%FT%T", zone), time.count() % 1000,
                     format_time(seconds, "%z", zone));
}

}  // namespace

LogOutput::LogOutput(const LogPlan& plan, Instant start)
    : topics_{plan.topics},
      decorations_{plan.decorations},
      start_{start},
      stream_{plan.file == "stdout" ? stdout : stderr} {
  if (plan.file == "stdout" || plan.file == "stderr") return;
  try {
    file_.emplace(plan.file, plan.rotation);
  } catch (const std::system_error& error) {
    throw OptionError{
        fmt::format("--log-file: cannot write {}: {}", quote(plan.file), error.code().message())};
  }
}

void LogOutput::write(const LogLines& lines) {
  if (lines.empty()) return;
  std::string text;
  for (const LogLine& line : lines) text += decorate(line);
  if (file_) return file_->append(text);
  std::fwrite(text.data(), 1, text.size(), stream_);
  std::fflush(stream_);
}

std::string LogOutput::decorate(const LogLine& line) const {
  const milliseconds date = since_1970();
  const Instant now = Clock::now();
  const Duration uptime = now - start_;
  const LogDecorations& shows = decorations_;
  std::string front;
  if (shows.level) front += fmt::format("[{:<5}]", line.level);
  if (shows.module) front += fmt::format("[{:<7}]", line.module);
  if (shows.timestamp) front += fmt::format("[{}]", format_timestamp(date, Zone::local));
  if (shows.utc) front += fmt::format("[{}]", format_timestamp(date, Zone::utc));
  if (shows.millis) front += fmt::format("[{}]", date.count());
  if (shows.uptime) front += fmt::format("[{:.3f}s]", Seconds{uptime}.count());
  if (shows.uptime_millis) front += fmt::format("[{}ms]", uptime / milliseconds{1});
  if (shows.nanos) front += fmt::format("[{}ns]", Duration{now.time_since_epoch()}.count());
  if (shows.uptime_nanos) front += fmt::format("[{}ns]", uptime.count());
  if (shows.host) front += fmt::format("[{}]", host_name());
  if (shows.pid) front += fmt::format("[{}]", getpid());
  if (shows.tid) front += fmt::format("[{}]", gettid());
  return fmt::format("{}{}{}\n", front, front.empty() ? "" : " ", line.text);
}

}  // namespace tenure
