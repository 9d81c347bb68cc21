#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/plan.hpp"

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

  /// Writes the lines together, so that those of other threads do not come between them.
  void write(const LogLines& lines) const;

 private:
  [[nodiscard]] std::string decorate(const LogLine& line) const;

  LogDecorations decorations_;
  Instant start_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> own_file_{nullptr, std::fclose};
  std::FILE* stream_;
};

}  // namespace tenure
