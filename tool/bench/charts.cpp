#include "bench/charts.hpp"

#include <unistd.h>

#include "bad_input.hpp"
#include "bench/setting.hpp"
#include "recording/recording.hpp"
#include "report/report.hpp"

namespace tenure::tool {
namespace {

/// The path may hold something else, as a recording takes another name when its own has a writer.
std::optional<Profile> read_own_profile(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) return {};  // Reading a pipe would wait for ever.
  try {
    const Recording recording = Recording::open(path);
    if (recording.events("jdk.JVMInformation").last()["pid"].integer() != getpid()) return {};
    return read_profile(recording, path.filename());
  } catch (const BadInput&) {
    return {};
  }
}

}  // namespace

std::filesystem::path settle_recording_path(Options& options) {
  const std::string path = setting_in_force(options, "record");
  std::string escaped;
  for (const char letter : path) escaped.append(letter == '%' ? 2 : 1, letter);
  options.record = escaped;
  return path;
}

std::optional<std::filesystem::path> chart_own_recording(const std::filesystem::path& path) {
  const std::optional<Profile> profile = read_own_profile(path);
  if (!profile) return {};
  const std::filesystem::path page = std::filesystem::path{path}.replace_extension(".report.html");
  write_page(page, {&*profile, 1});
  return page;
}

}  // namespace tenure::tool
