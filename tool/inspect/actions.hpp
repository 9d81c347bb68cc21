// What `tenure inspect` can do. Each says on `out` what it found or did.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <ostream>
#include <string>

#include "inspect/target.hpp"

namespace tenure::tool {

struct Survey {
  enum class Looks { never, if_short, always };

  Looks looks = Looks::if_short;
  std::optional<std::chrono::nanoseconds> interval;
  std::size_t most_types = 12;
};

void survey_heap(const Target& target, const Survey& survey, std::ostream& out);
void print_metrics(const Target& target, std::ostream& out);
/// `verb` is `collect` or `trim`.
void collect_heap(const Target& target, wire::Verb verb, std::ostream& out);

// These two refuse a file that exists, and leave none if they fail.

void save_snapshot(const Target& target, const std::string& path, bool with_contents,
                   std::ostream& out);
/// A `duration` of 0 sets no end.
void start_recording(const Target& target, const std::string& path,
                     std::chrono::nanoseconds duration, std::ostream& out);
void stop_recording(const Target& target, std::ostream& out);

}  // namespace tenure::tool
