#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace tenure::flight {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// A recording's file. Failures throw `std::system_error`, which names the file.
///
/// Invariant whole-chunks: between system calls the file is a row of finished chunks, so it needs
/// no repair after a crash. A chunk goes out in one write, and nothing is ever rewritten in place.
///
/// No member changes after construction, so the child of a fork may destroy the object whatever
/// the parent's writer was doing.
class ChunkFile {
 public:
  /// Empties the file. A `max_bytes` of 0 sets no cap.
  ChunkFile(const std::string& path, std::size_t max_bytes);

  /// At the cap, first drops the older half of the file.
  void append(std::string_view chunk) const;

 private:
  void keep_newest(std::size_t file_bytes, std::size_t kept_bytes) const;
  [[nodiscard]] std::size_t chunk_size_at(const Descriptor& source, std::size_t offset) const;
  template <class Result>
  Result check(Result result) const;
  [[noreturn]] void fail_with(int error) const;

  std::string name_;
  std::size_t max_bytes_;
  Descriptor descriptor_;
  std::filesystem::path location_;  ///< Survives a change of directory. Empty for a pipe.
};

}  // namespace tenure::flight
