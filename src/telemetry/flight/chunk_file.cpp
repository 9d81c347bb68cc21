#include "telemetry/flight/chunk_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace tenure::flight {
namespace {

// Offsets of the eight-byte fields in a chunk's header.
constexpr std::size_t size_field = 8;
constexpr std::size_t start_field = 32;
constexpr std::size_t duration_field = 40;

}  // namespace

void ChunkFile::fail_with(int error) const {
  throw std::system_error{error, std::generic_category(), "cannot write the recording " + name_};
}

template <class Result>
Result ChunkFile::check(Result result) const {
  if (result < 0) fail_with(errno);
  return result;
}

ChunkFile::ChunkFile(const std::string& path, std::size_t max_bytes,
                     std::optional<Duration> max_age)
    : name_{path}, max_bytes_{max_bytes}, max_age_{max_age}, file_{open_file(path)} {}

OutputFile ChunkFile::open_file(const std::string& path) const {
  try {
    return open_own_file(path);
  } catch (const std::system_error& error) {
    fail_with(error.code().value());
  }
}

void ChunkFile::append(std::string_view chunk) const {
  // A file with no name cannot be replaced, so like a pipe it has no cap.
  if ((max_bytes_ != 0 || max_age_) && !file_.location.empty()) make_room(extent_of(chunk));
  const off_t whole_end = lseek(file_.descriptor.number(), 0, SEEK_END);
  if (file_.append(chunk)) return;
  const int error = errno;
  // The JDK reads nothing from a file that ends in part of a chunk. A device cannot be cut.
  [[maybe_unused]] const int ignored = ftruncate(file_.descriptor.number(), whole_end);
  fail_with(error);
}

ChunkFile::Extent ChunkFile::extent_of(std::string_view chunk) {
  const auto field = [chunk](std::size_t offset) {
    std::uint64_t value = 0;
    for (const unsigned char byte : chunk.substr(offset, 8)) value = value << 8 | byte;
    return value;
  };
  return {field(size_field),
          Duration{static_cast<Duration::rep>(field(start_field) + field(duration_field))}};
}

ChunkFile::Extent ChunkFile::extent_at(const gc::RawDescriptor& source, std::size_t offset) const {
  std::array<char, duration_field + 8> header{};
  check(pread(source.number(), header.data(), header.size(), static_cast<off_t>(offset)));
  const Extent extent = extent_of({header.data(), header.size()});
  if (extent.bytes == 0) fail_with(EIO);  // Someone else has changed the file.
  return extent;
}

void ChunkFile::make_room(Extent next) const {
  const auto size = static_cast<std::size_t>(check(lseek(file_.descriptor.number(), 0, SEEK_END)));
  const bool is_full = max_bytes_ != 0 && size + next.bytes > max_bytes_;
  if (size == 0 || (!is_full && !max_age_)) return;
  // The name may by now be that of another run's recording.
  if (!file_.is_at_location()) fail_with(ENOENT);

  const gc::RawDescriptor source{check(open(file_.location.c_str(), O_RDONLY | O_CLOEXEC))};
  const auto age_at = [&](std::size_t offset) { return next.end - extent_at(source, offset).end; };
  std::size_t cut = 0;
  if (max_age_ && age_at(0) > *max_age_ + *max_age_ / 2) {
    while (cut < size && age_at(cut) > *max_age_) cut += extent_at(source, cut).bytes;
  }
  while (is_full && cut + max_bytes_ / 2 < size) cut += extent_at(source, cut).bytes;
  if (cut > 0) keep_from(source, cut);
}

// The copy takes the file's place in one step, so a crash leaves one or the other.
void ChunkFile::keep_from(const gc::RawDescriptor& source, std::size_t cut) const {
  std::string copy_name = file_.location + ".XXXXXX";
  const gc::RawDescriptor copy{check(mkostemp(copy_name.data(), O_CLOEXEC))};
  try {
    struct stat status {};
    check(fstat(source.number(), &status));
    check(fchmod(copy.number(), status.st_mode));
    auto offset = static_cast<off_t>(cut);
    while (check(sendfile(copy.number(), source.number(), &offset, GiB)) > 0) {
    }
    check(fcntl(copy.number(), F_SETFL, O_APPEND));
    // Invariant own-file. No one else knows this name, so only a file system without locks refuses.
    flock(copy.number(), LOCK_EX | LOCK_NB);
    check(std::rename(copy_name.c_str(), file_.location.c_str()));
  } catch (...) {
    unlink(copy_name.c_str());
    throw;
  }
  check(dup3(copy.number(), file_.descriptor.number(), O_CLOEXEC));
}

}  // namespace tenure::flight
