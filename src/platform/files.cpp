#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/cancellation.hpp"
#include "base/units.hpp"

namespace tenure {
namespace {

// Holds the mount table of a host with tens of thousands of mounts, and ends an endless file.
constexpr std::size_t most_bytes = 16 * MiB;

class Descriptor {
 public:
  // Without O_NONBLOCK, a pipe in a file's place would hang the program.
  explicit Descriptor(const std::string& path)
      : number_{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  CancellationDeferred deferred_;
  int number_;
};

}  // namespace

std::string read_small_file(const std::string& path) {
  const Descriptor file{path};
  std::string text;
  std::array<char, 4 * KiB> block{};
  while (file.number() >= 0 && text.size() < most_bytes) {
    const ssize_t count = read(file.number(), block.data(), block.size());
    if (count <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
  return text;
}

bool read_part_of_file(const std::string& path, std::uint64_t offset, std::span<std::byte> part) {
  const Descriptor file{path};
  return file.number() >= 0 && pread(file.number(), part.data(), part.size(),
                                     static_cast<off_t>(offset)) == std::ssize(part);
}

bool is_out_of_descriptors() {
  const Descriptor root{"/"};
  return root.number() < 0 && (errno == EMFILE || errno == ENFILE);
}

bool is_directory(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace tenure
