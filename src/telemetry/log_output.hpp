#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/plan.hpp"
#include "telemetry/log_file.hpp"

namespace tenure {

struct LogLine {
  std::string_view level;
  std::string_view module;
  std::string text;
};

using LogLines = std::vector<LogLine>;

/// Decorates the log's lines, and writes them where the plan says.
class LogOutput {
 public:
  /// Throws `OptionError` if the file cannot be opened.
  LogOutput(const LogPlan& plan, Instant start);

  [[nodiscard]] const LogTopics& topics() const { return topics_; }
  /// Then only one thread at a time may write. A standard stream has its own lock.
  [[nodiscard]] bool is_file() const { return file_.has_value(); }
  /// Writes the lines together, so that those of other writers do not come between them.
  void write(const LogLines& lines);

 private:
  [[nodiscard]] std::string decorate(const LogLine& line) const;

  LogTopics topics_;
  LogDecorations decorations_;
  Instant start_;
  std::optional<LogFile> file_;
  std::FILE* stream_;  ///< Where there is no file.
};

}  // namespace tenure
