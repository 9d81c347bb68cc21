#include "telemetry/flight/chunk_file.hpp"

#include <endian.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace tenure::flight {

Descriptor::~Descriptor() { close(number_); }

void ChunkFile::fail_with(int error) const {
  throw std::system_error{error, std::generic_category(), "cannot write the recording " + name_};
}

template <class Result>
Result ChunkFile::check(Result result) const {
  if (result < 0) fail_with(errno);
  return result;
}

ChunkFile::ChunkFile(const std::string& path, std::size_t max_bytes)
    : name_{path},
      max_bytes_{max_bytes},
      descriptor_{
          check(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666))} {
  std::error_code has_no_name;  // Such a file cannot be replaced, so like a pipe it has no cap.
  if (std::filesystem::is_regular_file(path)) {
    location_ = std::filesystem::canonical(path, has_no_name);
  }
}

void ChunkFile::append(std::string_view chunk) const {
  const auto current_end = [&] { return lseek(descriptor_.get(), 0, SEEK_END); };
  if (max_bytes_ != 0 && !location_.empty()) {
    const auto size = static_cast<std::size_t>(check(current_end()));
    if (size + chunk.size() > max_bytes_) keep_newest(size, max_bytes_ / 2);
  }
  const off_t whole_end = current_end();
  while (!chunk.empty()) {
    const ssize_t written = write(descriptor_.get(), chunk.data(), chunk.size());
    if (written < 0) {
      const int error = errno;
      // The JDK reads nothing from a file that ends in part of a chunk. A device cannot be cut.
      [[maybe_unused]] const int ignored = ftruncate(descriptor_.get(), whole_end);
      fail_with(error);
    }
    chunk.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::size_t ChunkFile::chunk_size_at(const Descriptor& source, std::size_t offset) const {
  constexpr std::size_t size_field = 8;
  std::uint64_t size = 0;
  check(pread(source.get(), &size, sizeof size, static_cast<off_t>(offset + size_field)));
  if (size == 0) fail_with(EIO);  // Someone else has changed the file.
  return be64toh(size);
}

void ChunkFile::keep_newest(std::size_t file_bytes, std::size_t kept_bytes) const {
  const Descriptor source{check(open(location_.c_str(), O_RDONLY | O_CLOEXEC))};
  std::size_t cut = 0;
  while (cut + kept_bytes < file_bytes) cut += chunk_size_at(source, cut);

  // The copy takes the file's place in one step, so a crash leaves one or the other.
  std::string copy_name = location_.string() + ".XXXXXX";
  const Descriptor copy{check(mkostemp(copy_name.data(), O_CLOEXEC))};
  try {
    struct stat status {};
    check(fstat(source.get(), &status));
    check(fchmod(copy.get(), status.st_mode));
    auto offset = static_cast<off_t>(cut);
    while (check(sendfile(copy.get(), source.get(), &offset, kept_bytes)) > 0) {
    }
    check(fcntl(copy.get(), F_SETFL, O_APPEND));
    check(std::rename(copy_name.c_str(), location_.c_str()));
  } catch (...) {
    unlink(copy_name.c_str());
    throw;
  }
  check(dup3(copy.get(), descriptor_.get(), O_CLOEXEC));
}

}  // namespace tenure::flight
