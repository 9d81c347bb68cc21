// The fields of events, as a report takes them. A field that a file lacks is empty, or 0.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "recording/recording.hpp"
#include "report/profile.hpp"

namespace tenure::tool {

/// Cut to the length of a label.
[[nodiscard]] std::string text(const Value& value);

/// No amount is negative; a JVM writes -1 for one that it does not know.
[[nodiscard]] std::optional<double> known_amount(const Value& value);
[[nodiscard]] double amount(const Value& value);

/// A class's name as source code spells it.
[[nodiscard]] std::string type_name(const Value& type);

/// Such as "open_session (service.cpp:36)" from Tenure, and "pkg.Class.method" from a JVM.
[[nodiscard]] std::string frame_name(const Value& frame, const Setup& setup);
/// The same, but a JVM's has its line too.
[[nodiscard]] std::string frame_with_line(const Value& frame, const Setup& setup);

class Timeline {
 public:
  explicit Timeline(const Recording& recording)
      : start_ns_{recording.chunks().front().header().start_ns} {}

  [[nodiscard]] double seconds_to(const Value& event, std::string_view field = "startTime") const {
    const long double instant = event[field].integer().value_or(start_ns_);
    return static_cast<double>((instant - start_ns_) / 1e9);
  }

 private:
  std::int64_t start_ns_;
};

}  // namespace tenure::tool
