#include "report/suspect.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

namespace tenure::tool {
namespace {

/// Two looks in quick succession, as after two failures, differ only by what was in flight.
constexpr double least_gain_share = 0.01;

double amount_in(const Tally& tally, const std::string& name) {
  const auto found = tally.find(name);
  return found == tally.end() ? 0 : found->second;
}

/// The name that gained the most between the looks, if any gained notably.
std::optional<std::string> grew_most(const Looks& looks) {
  if (looks.last.empty()) return {};
  Tally gains;
  for (const auto& [name, bytes] : looks.last) gains[name] = bytes - amount_in(looks.first, name);
  const auto& [name, gain] = largest_of(gains);
  if (gain <= least_gain_share * total_of(looks.last)) return {};
  return name;
}

/// The commonest value of a field among the old survivors, or among all if none is old.
std::string commonest(const std::vector<Survivor>& survivors, std::string Survivor::*field) {
  Tally among_old;
  Tally among_all;
  for (const Survivor& survivor : survivors) {
    if ((survivor.*field).empty()) continue;
    ++among_all[survivor.*field];
    if (survivor.is_old) ++among_old[survivor.*field];
  }
  return among_all.empty() ? "" : largest_of(among_old.empty() ? among_all : among_old).first;
}

std::optional<Suspect> suspect_by_growth(const Looks& types) {
  const std::optional<std::string> type = grew_most(types);
  if (!type) return {};
  return Suspect{*type, GrewMost{amount_in(types.first, *type), types.last.at(*type)}};
}

std::optional<Suspect> suspect_by_size(const Tally& census) {
  const double live_bytes = total_of(census);
  if (live_bytes == 0) return {};
  const auto& [type, bytes] = largest_of(census);
  return Suspect{type, LargestInCensus{bytes, live_bytes}};
}

std::optional<Suspect> suspect_by_survival(const std::vector<Survivor>& survivors) {
  const std::string type = commonest(survivors, &Survivor::type);
  if (type.empty()) return {};
  return Suspect{type, CommonestSurvivor{}};
}

std::string holder_of(const std::string& type, const LiveData& live) {
  const auto found = live.paths_by_type.find(type);
  if (found == live.paths_by_type.end() || found->second.last.empty()) return "";
  const Looks& paths = found->second;
  return grew_most(paths).value_or(largest_of(paths.last).first);
}

std::string line_of(const std::string& type, const LiveData& live) {
  std::vector<Survivor> of_type;
  std::ranges::copy_if(live.survivors, std::back_inserter(of_type),
                       [&](const Survivor& survivor) { return survivor.type == type; });
  return commonest(of_type, &Survivor::line);
}

}  // namespace

std::optional<Suspect> find_suspect(const LiveData& live, bool keeps_growing) {
  std::optional<Suspect> suspect;
  if (keeps_growing) suspect = suspect_by_growth(live.types);
  if (!suspect) suspect = suspect_by_size(live.census);
  if (!suspect && keeps_growing) suspect = suspect_by_survival(live.survivors);
  if (suspect) {
    suspect->holder = holder_of(suspect->type, live);
    suspect->line = line_of(suspect->type, live);
  }
  return suspect;
}

}  // namespace tenure::tool
