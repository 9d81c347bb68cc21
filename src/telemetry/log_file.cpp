#include "telemetry/log_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "base/report.hpp"

namespace tenure {

LogFile::LogFile(const std::string& path, std::optional<LogRotation> rotation)
    : rotation_{rotation} {
  if (rotation_) {
    open_own(path);
  } else {
    file_ = open_shared_log(path);
  }
}

void LogFile::append(std::string_view text) {
  try {
    // The child of a fork lets go of its parent's file before it takes one of its own.
    if (rotation_ && owner_ != getpid()) {
      next_archive_.reset();
      const std::string location = std::exchange(file_, {}).location;
      open_own(location);
    }
    file_.append(text);
    if (rotation_ && is_full()) rotate();
  } catch (const std::system_error& error) {
    rotation_.reset();
    warn(fmt::format("cannot start the log's next file: {}", error.what()));
  }
}

bool LogFile::is_full() const {
  const off_t size = lseek(file_.descriptor.number(), 0, SEEK_END);
  return rotation_->file_bytes != 0 && std::cmp_greater_equal(size, rotation_->file_bytes);
}

void LogFile::rotate() {
  if (file_.is_at_location() && !archive(file_.location)) {
    throw std::system_error{errno, std::generic_category(), file_.location};
  }
  open_own(file_.location);
}

void LogFile::open_own(const std::string& path) {
  const auto to_archive = [this](const std::string& location) { return archive(location); };
  file_ = open_own_file(path, Archive{to_archive});
  owner_ = getpid();
  if (file_.location.empty()) rotation_.reset();
}

bool LogFile::archive(const std::string& location) {
  const std::size_t number = next_archive_ ? *next_archive_ : missing_or_oldest_archive(location);
  next_archive_ = (number + 1) % rotation_->file_count;
  return std::rename(location.c_str(), archive_name(location, number).c_str()) == 0;
}

std::string LogFile::archive_name(const std::string& location, std::size_t number) const {
  const std::size_t digits = fmt::to_string(rotation_->file_count - 1).size();
  return fmt::format("{}.{:0{}}", location, number, digits);
}

std::size_t LogFile::missing_or_oldest_archive(const std::string& location) const {
  std::size_t oldest = 0;
  std::pair<std::time_t, long> earliest;
  for (std::size_t number = 0; number < rotation_->file_count; ++number) {
    struct stat status {};
    if (stat(archive_name(location, number).c_str(), &status) != 0) return number;
    const std::pair changed{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    if (number == 0 || changed < earliest) {
      oldest = number;
      earliest = changed;
    }
  }
  return oldest;
}

}  // namespace tenure
