// The HotSpot and JRockit flags whose values have a syntax of their own.
#pragma once

#include <string_view>

#include <tenure/options.hpp>

namespace tenure::jvm {

constexpr std::string_view default_recording = "tenure-%p.jfr";

[[nodiscard]] bool is_zero(std::string_view number);
[[nodiscard]] bool is_zero_or_less(std::string_view number);

/// `-Xgc:` and `-XgcPrio:`
void set_gc_mode(Options& options, std::string_view mode);
/// `-XXtlaSize:`
void set_area_sizes(Options& options, std::string_view fields);
/// `-Xverbose:`, whose repeats add up.
void add_verbose_modules(Options& options, std::string_view modules);
/// `-XX:StartFlightRecording`, which needs no value.
void start_recording(Options& options, std::string_view fields);

}  // namespace tenure::jvm
