// The page that `tenure bench --record` leaves beside its recording.
#pragma once

#include <filesystem>
#include <optional>
#include <tenure/options.hpp>

namespace tenure::tool {

/// The file that `options.record` names. A name may hold the time, so `options` is changed to name
/// this very file whenever the heap is made.
[[nodiscard]] std::filesystem::path settle_recording_path(Options& options);

/// Writes the report of a recording, run.report.html for run.jfr, and returns its path. Writes
/// none unless the recording is a file that this process wrote.
std::optional<std::filesystem::path> chart_own_recording(const std::filesystem::path& path);

}  // namespace tenure::tool
