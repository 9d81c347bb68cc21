#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "config/plan.hpp"
#include "telemetry/output_file.hpp"

namespace tenure {

/// A log's file, for one thread at a time. With a rotation it follows HotSpot: at the start and at
/// the size, `gc.log` becomes the next of `gc.log.0`, `gc.log.1` and so on, in a ring.
class LogFile {
 public:
  /// Throws `std::system_error` if the file cannot be opened.
  LogFile(const std::string& path, std::optional<LogRotation> rotation);

  /// A rotation that fails is the last, and the log goes on in the file that it has.
  void append(std::string_view text);

 private:
  [[nodiscard]] bool is_full() const;
  void rotate();
  void open_own(const std::string& path);
  bool archive(const std::string& location);
  [[nodiscard]] std::string archive_name(const std::string& location, std::size_t number) const;
  [[nodiscard]] std::size_t missing_or_oldest_archive(const std::string& location) const;

  std::optional<LogRotation> rotation_;
  std::optional<std::size_t> next_archive_;
  pid_t owner_ = 0;  ///< The process that may rotate the file.
  OutputFile file_;
};

}  // namespace tenure
