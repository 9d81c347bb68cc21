// The HotSpot and JRockit flags whose values have a syntax of their own.
#pragma once

#include <string_view>

#include <tenure/options.hpp>

namespace tenure::jvm {

/// `-Xgc:` and `-XgcPrio:`
void set_gc_mode(Options& options, std::string_view mode);
/// `-XXtlaSize:`
void set_area_sizes(Options& options, std::string_view fields);
/// `-Xverbose:`, whose repeats add up.
void add_verbose_modules(Options& options, std::string_view modules);
/// `-Xlog:`
void set_unified_log(Options& options, std::string_view text);
/// `-XX:StartFlightRecording`, which needs no value.
void start_recording(Options& options, std::string_view fields);

}  // namespace tenure::jvm
