#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/units.hpp"
#include "telemetry/output_file.hpp"

namespace tenure::flight {

/// A recording's file. Failures throw `std::system_error`, which names the file.
///
/// Invariant whole-chunks: between system calls the file is a row of finished chunks, so it needs
/// no repair after a crash. A chunk goes out in one write, and nothing is ever rewritten in place.
///
/// No member changes after construction, so the child of a fork may destroy the object whatever
/// the parent's writer was doing.
class ChunkFile {
 public:
  /// Takes a file of its own; see `open_own_file()`. A `max_bytes` of 0 sets no cap.
  ChunkFile(const std::string& path, std::size_t max_bytes, std::optional<Duration> max_age = {});
  /// Takes one that is open and has no name here, and so no cap.
  explicit ChunkFile(gc::RawDescriptor file)
      : name_{"that `tenure inspect` began"}, max_bytes_{0}, file_{std::move(file), {}} {}

  /// At the cap, first drops the older half of the file. Once a chunk has passed the age by half,
  /// first drops all that have passed it.
  void append(std::string_view chunk) const;

 private:
  struct Extent {
    std::size_t bytes;
    Duration end;  ///< Since 1970.
  };

  [[nodiscard]] static Extent extent_of(std::string_view chunk);
  [[nodiscard]] Extent extent_at(const gc::RawDescriptor& source, std::size_t offset) const;
  void make_room(Extent next) const;
  void keep_from(const gc::RawDescriptor& source, std::size_t cut) const;
  [[nodiscard]] OutputFile open_file(const std::string& path) const;
  template <class Result>
  Result check(Result result) const;
  [[noreturn]] void fail_with(int error) const;

  std::string name_;
  std::size_t max_bytes_;
  std::optional<Duration> max_age_;
  OutputFile file_;
};

}  // namespace tenure::flight
