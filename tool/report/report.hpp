#pragma once

#include <filesystem>
#include <iostream>
#include <span>
#include <vector>

#include "report/profile.hpp"

namespace tenure::tool {

enum class SummaryFormat { text, json };

/// Throws `std::system_error`.
void write_page(const std::filesystem::path& path, std::span<const Profile> profiles);

/// Writes one page that overlays the recordings, and prints their summaries. Returns what it read,
/// for report/figures.hpp. Throws `BadInput` for a file that is no recording.
std::vector<Profile> write_report(std::span<const std::filesystem::path> recordings,
                                  const std::filesystem::path& page,
                                  SummaryFormat format = SummaryFormat::text,
                                  std::ostream& out = std::cout);

}  // namespace tenure::tool
