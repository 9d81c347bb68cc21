// Opens the files of logs and recordings so that no writer damages another's.
//
// Invariant own-file: whoever writes, renames or replaces a regular file holds flock() on it. The
// lock is shared among logs that only append, and is otherwise exclusive. It belongs to the open
// file, so it parts the heaps of one process too, and a crash releases it.
//
// Failures throw `std::system_error`. A pipe or a device is opened as it is.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"
#include "platform/raw_descriptor.hpp"

namespace tenure {

/// Open for appending.
struct OutputFile {
  gc::RawDescriptor descriptor;
  std::string location;  ///< Survives a change of directory. Empty for a pipe or a nameless file.

  /// False once someone has moved or removed the file.
  [[nodiscard]] bool is_at_location() const;
  /// Returns false, with `errno` set, if not all was written.
  bool append(std::string_view bytes) const;
};

/// Renames an earlier log. Returns false, with `errno` set, if it cannot.
using Archive = gc::FunctionRef<bool(const std::string& location)>;

/// An empty file at `path`, for this writer alone. What was there goes to `archive`, or else takes
/// a numbered name: for `run.jfr`, the first of `run-1.jfr`, `run-2.jfr` and so on that is free.
/// While `path` has another writer, it is the new file that takes such a name.
[[nodiscard]] OutputFile open_own_file(const std::string& path,
                                       std::optional<Archive> archive = {});

/// The same, but text that is there stays, and other logs may append to it as well.
[[nodiscard]] OutputFile open_shared_log(const std::string& path);

}  // namespace tenure
