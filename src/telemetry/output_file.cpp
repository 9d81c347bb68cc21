#include "telemetry/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "base/report.hpp"

namespace tenure {
namespace {

constexpr int append_flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
constexpr mode_t new_file_mode = 0666;

[[noreturn]] void throw_errno() { throw std::system_error{errno, std::generic_category()}; }

struct stat status_of(const OutputFile& file) {
  struct stat status {};
  if (fstat(file.descriptor.number(), &status) != 0) throw_errno();
  return status;
}

// Empty if the path leads to no name.
std::string resolve(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> found{realpath(path.c_str(), nullptr), std::free};
  return found ? found.get() : "";
}

bool leads_to(const std::string& path, const gc::RawDescriptor& file) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(file.number(), &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// A file system that has no locks can tell of no other writer.
bool try_lock(const OutputFile& file, int kind) {
  return flock(file.descriptor.number(), kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool holds_recording(const std::string& path) {
  const gc::RawDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  std::array<char, 4> start{};
  return read(file.number(), start.data(), start.size()) == 4 && start == std::to_array("FLR");
}

std::string with_number(std::string_view location, unsigned number) {
  const std::size_t name = location.rfind('/') + 1;
  const std::size_t dot = location.rfind('.');
  const std::size_t end = dot != std::string_view::npos && dot > name ? dot : location.size();
  return fmt::format("{}-{}{}", location.substr(0, end), number, location.substr(end));
}

// Its descriptor is negative, with `errno` set, if no file can be made.
OutputFile create_numbered(const std::string& location) {
  for (unsigned number = 1;; ++number) {
    OutputFile file{gc::RawDescriptor{}, with_number(location, number)};
    file.descriptor =
        gc::RawDescriptor{open(file.location.c_str(), append_flags | O_EXCL, new_file_mode)};
    if (file.descriptor.is_open() ? try_lock(file, LOCK_EX) : errno != EEXIST) return file;
  }
}

// rename() replaces its target, so the name is first taken with an empty file.
bool move_to_numbered_name(const std::string& location) {
  const OutputFile target = create_numbered(location);
  if (!target.descriptor.is_open()) return false;
  if (std::rename(location.c_str(), target.location.c_str()) == 0) return true;
  const int error = errno;
  unlink(target.location.c_str());
  errno = error;
  return false;
}

OutputFile make_way(const std::string& path, const std::string& location) {
  if (location.empty()) throw std::system_error{EBUSY, std::generic_category()};
  OutputFile file = create_numbered(location);
  if (!file.descriptor.is_open()) throw_errno();
  warn(fmt::format("{} has another writer, so this one writes {}", path, file.location));
  return file;
}

OutputFile open_locked(const std::string& path, bool is_shared, std::optional<Archive> archive) {
  // Only a file system whose files keep no identity could use up the attempts.
  constexpr int most_attempts = 100;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    OutputFile file{gc::RawDescriptor{open(path.c_str(), append_flags, new_file_mode)}, {}};
    if (!file.descriptor.is_open()) throw_errno();
    if (!S_ISREG(status_of(file).st_mode)) return file;
    file.location = resolve(path);

    const bool joins = is_shared && !holds_recording(path);
    const bool is_locked = try_lock(file, joins ? LOCK_SH : LOCK_EX);
    // Until we had the lock, another writer could move the file, or fill it and leave.
    if (!leads_to(path, file.descriptor)) continue;
    if (!is_locked) return make_way(path, file.location);
    if (joins && holds_recording(path)) continue;
    if (joins || status_of(file).st_size == 0) return file;

    // Archives are deleted in time, which must not happen to a recording.
    const auto move = [&] {
      return archive && !holds_recording(path) ? (*archive)(file.location)
                                               : move_to_numbered_name(file.location);
    };
    if (file.location.empty() || !move()) {
      // A file that is mounted by itself, or whose folder is read-only, must still serve.
      const int error = file.location.empty() ? ENOENT : errno;
      warn(fmt::format("cannot move the earlier {} aside ({}), so it is appended to", path,
                       std::generic_category().message(error)));
      return file;
    }
  }
  return make_way(path, resolve(path));
}

}  // namespace

bool OutputFile::is_at_location() const { return leads_to(location, descriptor); }

bool OutputFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

OutputFile open_own_file(const std::string& path, std::optional<Archive> archive) {
  return open_locked(path, /*is_shared=*/false, archive);
}

OutputFile open_shared_log(const std::string& path) {
  return open_locked(path, /*is_shared=*/true, std::nullopt);
}

}  // namespace tenure
