#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/cancellation.hpp"
#include "base/units.hpp"
#include "platform/raw_descriptor.hpp"

namespace tenure {
namespace {

// Holds the mount table of a host with tens of thousands of mounts, and ends an endless file.
constexpr std::size_t most_bytes = 16 * MiB;

// Without O_NONBLOCK, a pipe in a file's place would hang the program.
gc::RawDescriptor open_for_reading(const std::string& path) {
  return gc::RawDescriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
}

}  // namespace

std::string read_small_file(const std::string& path) {
  const CancellationDeferred deferred;
  const gc::RawDescriptor file = open_for_reading(path);
  std::string text;
  std::array<char, 4 * KiB> block{};
  while (file.is_open() && text.size() < most_bytes) {
    const ssize_t count = read(file.number(), block.data(), block.size());
    if (count <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
  return text;
}

bool read_part_of_file(const std::string& path, std::uint64_t offset, std::span<std::byte> part) {
  const CancellationDeferred deferred;
  const gc::RawDescriptor file = open_for_reading(path);
  return file.is_open() && pread(file.number(), part.data(), part.size(),
                                 static_cast<off_t>(offset)) == std::ssize(part);
}

bool is_out_of_descriptors() {
  const CancellationDeferred deferred;
  const gc::RawDescriptor root = open_for_reading("/");
  return !root.is_open() && (errno == EMFILE || errno == ENFILE);
}

bool is_directory(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace tenure
