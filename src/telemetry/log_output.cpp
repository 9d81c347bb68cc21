#include "telemetry/log_output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <system_error>

#include "config/values.hpp"

namespace tenure {
namespace {

using std::chrono::milliseconds;

milliseconds since_1970() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

// ISO 8601 in local time, such as "2031-04-09T17:03:22.481+0200".
std::string format_timestamp(milliseconds time) {
  const std::time_t seconds = time.count() / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  const auto part = [&local](const char* pattern) {
    std::array<char, 32> text{};
    return std::string{text.data(), std::strftime(text.data(), text.size(), pattern, &local)};
  };
  return fmt::format("{}.{:03}{}", part("%FT%T"), time.count() % 1000, part("%z"));
}

}  // namespace

LogOutput::LogOutput(const LogPlan& plan, Instant start)
    : decorations_{plan.decorations},
      start_{start},
      stream_{plan.file == "stdout" ? stdout : stderr} {
  if (plan.topics == LogTopics{} || plan.file == "stdout" || plan.file == "stderr") return;
  // Appending lets several heaps and processes share one file.
  own_file_.reset(std::fopen(plan.file.c_str(), "ae"));
  if (!own_file_) {
    const std::string cause = std::generic_category().message(errno);
    throw OptionError{fmt::format("--log-file: cannot write {}: {}", quote(plan.file), cause)};
  }
  stream_ = own_file_.get();
  // A buffer would be written twice if a fork copied it.
  std::setvbuf(stream_, nullptr, _IONBF, 0);
}

void LogOutput::write(const LogLines& lines) const {
  if (lines.empty()) return;
  std::string text;
  for (const LogLine& line : lines) text += decorate(line);
  std::fwrite(text.data(), 1, text.size(), stream_);
  std::fflush(stream_);
}

std::string LogOutput::decorate(const LogLine& line) const {
  const milliseconds now = since_1970();
  std::string front;
  if (decorations_.level) front += fmt::format("[{:<5}]", line.level);
  if (decorations_.module) front += fmt::format("[{:<7}]", line.module);
  if (decorations_.timestamp) front += fmt::format("[{}]", format_timestamp(now));
  if (decorations_.millis) front += fmt::format("[{}]", now.count());
  if (decorations_.uptime)
    front += fmt::format("[{:.3f}s]", Seconds{Clock::now() - start_}.count());
  if (decorations_.pid) front += fmt::format("[{}]", getpid());
  return fmt::format("{}{}{}\n", front, front.empty() ? "" : " ", line.text);
}

}  // namespace tenure
