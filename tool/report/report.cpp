#include "report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "bad_input.hpp"
#include "recording/recording.hpp"
#include "report/page.hpp"
#include "report/summary.hpp"

namespace tenure::tool {
namespace {

using Path = std::filesystem::path;

/// The file's name, or its whole path where the name would be ambiguous.
std::string label_of(const Path& path, std::span<const Path> all) {
  const auto namesakes = std::ranges::count(all, path.filename(), &Path::filename);
  return namesakes > 1 ? path : path.filename();
}

/// Catches `-o *.jfr` and its kin, which would destroy a recording.
void check_page_path(const Path& page, std::span<const Path> recordings) {
  const auto is_page = [&](const Path& recording) {
    std::error_code missing;
    return std::filesystem::equivalent(page, recording, missing);
  };
  if (page.extension() == ".jfr" || std::ranges::any_of(recordings, is_page)) {
    throw BadInput{fmt::format("-o names the page to write, but {} is a recording", page.string())};
  }
}

void print_summaries(std::span<const Profile> profiles, SummaryFormat format, std::ostream& out) {
  if (format == SummaryFormat::json) {
    Json summaries = Json::array();
    for (const Profile& profile : profiles) summaries.push_back(summary_json(profile));
    out << dump(summaries, 2) << '\n';
  } else {
    for (const Profile& profile : profiles) {
      if (&profile != profiles.data()) out << '\n';
      print_summary(profile, out);
    }
  }
  if (!out.flush()) throw std::runtime_error{"cannot write the summary"};
}

}  // namespace

void write_page(const Path& path, std::span<const Profile> profiles) {
  const std::string page = render_page(profiles);
  std::ofstream file{path};
  if (!(file << page << std::flush)) {
    throw std::system_error{errno, std::generic_category(), "cannot write " + path.string()};
  }
}

std::vector<Profile> write_report(std::span<const Path> recordings, const Path& page,
                                  SummaryFormat format, std::ostream& out) {
  check_page_path(page, recordings);
  std::vector<Profile> profiles;
  for (const Path& path : recordings) {
    const Recording recording = Recording::open(path);
    recording.print_warnings();
    profiles.push_back(read_profile(recording, label_of(path, recordings)));
  }
  write_page(page, profiles);
  print_summaries(profiles, format, out);
  fmt::print(stderr, "Wrote {}\n", page.string());
  return profiles;
}

}  // namespace tenure::tool
