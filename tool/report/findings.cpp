#include "report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

using Finding = std::optional<std::string>;

constexpr double notable_pause_share = 0.10;
constexpr double notable_waste_share = 0.03;
constexpr double notable_outside_share = 0.10;
constexpr double notable_heap_share = 0.85;
constexpr double notable_remote_share = 0.25;

// An area is cut from one small page, and should hold several of the objects meant for it.
constexpr double max_area_bytes = 256 * 1024;
constexpr double objects_per_area = 8;

std::string area_option(double min, double preferred, double waste_limit) {
  const auto size = [](double bytes) {
    return std::fmod(bytes, 1024) == 0 ? fmt::format("{}k", bytes / 1024)
                                       : fmt::format("{}", bytes);
  };
  return fmt::format("-XXtlaSize:min={},preferred={},wasteLimit={}", size(min), size(preferred),
                     size(waste_limit));
}

/// More room only puts off the end of a program whose live data keeps growing.
std::string_view unless_growing(const Figures& figures, std::string_view advice) {
  return figures.growth ? "" : advice;
}

Finding out_of_memory(const Profile& profile, const Figures&) {
  const auto [count, first_s, first_bytes] = profile.out_of_memory;
  if (count == 0) return {};
  return fmt::format("The heap ran out of memory after {}, with no room for {} (failures: {}).",
                     format_time(first_s * 1e9), format_bytes(first_bytes), count);
}

Finding growing_live_data(const Profile&, const Figures& figures) {
  const std::optional<Growth>& growth = figures.growth;
  if (!growth) return {};
  return fmt::format(
      "Live data kept growing, from {} to {} in {}. Unless the program is meant to gather that "
      "much, it leaks, and more memory would only put off the failure.",
      format_bytes(growth->from.used_bytes), format_bytes(growth->to.used_bytes),
      format_time((growth->to.time_s - growth->from.time_s) * 1e9));
}

struct Accusation {
  std::string type;

  std::string operator()(const GrewMost& growth) const {
    return fmt::format("{} grew the most, from {} to {}.", type, format_bytes(growth.from_bytes),
                       format_bytes(growth.to_bytes));
  }
  std::string operator()(const LargestInCensus& census) const {
    return fmt::format("At the last census, {} took {} of the {} that was live.", type,
                       format_share(census.bytes / census.live_bytes),
                       format_bytes(census.live_bytes));
  }
  std::string operator()(CommonestSurvivor) const {
    return fmt::format("{} is the commonest type among the sampled objects that stayed alive.",
                       type);
  }
};

Finding suspected_type(const Profile&, const Figures& figures) {
  if (!figures.suspect) return {};
  const auto& [type, evidence, holder, line] = *figures.suspect;
  std::string finding = std::visit(Accusation{type}, evidence);
  if (!holder.empty()) finding += fmt::format(" It is held by {}.", holder);
  if (!line.empty()) finding += fmt::format(" It is allocated in {}.", line);
  return printable(finding);
}

Finding no_collections(const Profile& profile, const Figures&) {
  if (!profile.collections.empty()) return {};
  return "The recording holds no collection: none ran, or GC events were switched off.";
}

Finding serial_by_default(const Profile& profile, const Figures& figures) {
  const Setup& setup = profile.setup;
  if (!setup.is_serial_by_default || profile.collections.empty()) return {};
  return fmt::format(
      "Serial was chosen by default, {}. It stops the program for the whole of each collection, "
      "here for up to {}. If that is too long, try {}.",
      setup.cpus == 1 ? "on one CPU" : "as it is for one CPU or little memory",
      format_time(figures.longest_pause_ns),
      setup.is_tenure ? "--collector=concurrent" : "-XX:+UseG1GC or -XX:+UseZGC");
}

Finding much_time_paused(const Profile& profile, const Figures& figures) {
  const double share = figures.pause_ns / 1e9 / profile.duration_s;
  if (profile.duration_s == 0 || share < notable_pause_share || share > 1) return {};
  return fmt::format("The program was paused for {} of the time ({}).{}", format_share(share),
                     format_time(figures.pause_ns),
                     unless_growing(figures, " A larger heap collects less often."));
}

Finding missed_pause_goal(const Profile& profile, const Figures& figures) {
  const std::optional<double> goal = profile.setup.pause_goal_ns;
  if (!goal || figures.longest_pause_ns <= *goal) return {};
  const auto missed = profile.pauses_ns.end() - std::ranges::upper_bound(profile.pauses_ns, *goal);
  return fmt::format("{} of {} pauses missed the goal of {}; the longest took {}.", missed,
                     profile.pauses_ns.size(), format_time(*goal),
                     format_time(figures.longest_pause_ns));
}

bool was_requested(const Collection& collection) { return collection.cause == "System.gc()"; }

bool is_for_want_of_room(const Collection& collection) {
  return collection.cause.starts_with("G1 ") || collection.cause == "Allocation Failure";
}

Finding forced_full_collections(const Profile& profile, const Figures& figures) {
  const auto count = std::ranges::count_if(profile.collections, [](const Collection& collection) {
    return collection.name == "G1Full" && is_for_want_of_room(collection);
  });
  if (count == 0) return {};
  return fmt::format(
      "In {} of {} collections the heap had filled up, and was compacted in one pause.{}", count,
      profile.collections.size(),
      unless_growing(figures, " A larger heap gives concurrent marking time to finish."));
}

Finding requested_collections(const Profile& profile, const Figures& figures) {
  double pause_ns = 0;
  for (const Collection& collection : profile.collections) {
    pause_ns += was_requested(collection) ? collection.pause_ns : 0;
  }
  if (pause_ns <= figures.pause_ns / 2) return {};
  return fmt::format("Collections that the program asked for made {} of the pause time.",
                     format_share(pause_ns / figures.pause_ns));
}

Finding stalls(const Profile& profile, const Figures& figures) {
  if (profile.stalls.empty()) return {};
  Tally by_cause;
  for (const Stall& stall : profile.stalls) by_cause[stall.cause] += stall.duration_ns;
  const auto& [cause, time] = largest_of(by_cause);
  const std::string total = format_time(figures.stall_ns);
  if (cause != Stall{}.cause) {
    return fmt::format(
        "Threads stalled for {} in all (stalls: {}), which no pause figure shows. The chief cause, "
        "with {}, is \"{}\".",
        total, profile.stalls.size(), format_time(time), printable(cause));
  }
  return fmt::format(
      "Threads waited for memory for {} in all (stalls: {}), which no pause figure shows.{}", total,
      profile.stalls.size(),
      unless_growing(figures, " The collector needs a larger heap or more CPU time."));
}

Finding crowded_heap(const Profile& profile, const Figures&) {
  const double capacity = profile.setup.max_heap_bytes.value_or(0);
  if (capacity == 0 || profile.heap.empty()) return {};
  // A young collection leaves old garbage behind, so only the lowest reading bounds the live data.
  const double halfway_s = (profile.heap.front().time_s + profile.heap.back().time_s) / 2;
  std::optional<double> lowest;
  for (const HeapReading& reading : profile.heap) {
    if (reading.time_s < halfway_s || !reading.is_after_collection) continue;
    lowest = std::min(lowest.value_or(capacity), reading.used_bytes);
  }
  if (!lowest || *lowest < notable_heap_share * capacity) return {};
  return fmt::format(
      "In the second half of the run, no collection left less than {} of the {} "
      "heap in use.",
      format_share(*lowest / capacity), format_bytes(capacity));
}

Finding area_waste(const Profile& profile, const Figures& figures) {
  if (!profile.areas || figures.allocated_bytes == 0) return {};
  const double share = profile.areas->wasted_bytes / figures.allocated_bytes;
  if (share < notable_waste_share) return {};
  // Each refill drops about as much whatever the area's size, so larger areas dilute the loss.
  const double per_refill = profile.areas->wasted_bytes / profile.areas->refills;
  const double diluting = std::exp2(std::ceil(std::log2(100 * per_refill)));
  const Setup& setup = profile.setup;
  const double preferred = std::max(std::min(diluting, max_area_bytes), setup.area_preferred_bytes);
  const double waste_limit = preferred > setup.area_preferred_bytes
                                 ? setup.area_waste_limit_bytes
                                 : std::floor(setup.area_waste_limit_bytes / 32) * 8;
  return fmt::format(
      "The unused ends of thread-local areas took {} of the allocated memory, {} at "
      "each refill. Try {}.",
      format_share(share), format_bytes(per_refill),
      area_option(setup.area_min_bytes, preferred, waste_limit));
}

Finding outside_areas(const Profile& profile, const Figures&) {
  double all_bytes = 0;
  double avoidable_bytes = 0;
  double commonest_size = 0;
  double commonest_bytes = 0;
  for (const auto& [size, placement] : profile.allocations.bytes_by_size) {
    all_bytes += placement.inside_bytes + placement.outside_bytes;
    if (size * objects_per_area > max_area_bytes) continue;
    avoidable_bytes += placement.outside_bytes;
    if (placement.outside_bytes > commonest_bytes) {
      commonest_size = size;
      commonest_bytes = placement.outside_bytes;
    }
  }
  if (avoidable_bytes <= notable_outside_share * all_bytes) return {};
  const Setup& setup = profile.setup;
  const double limit = std::max(commonest_size, setup.area_waste_limit_bytes);
  const double min = std::max(limit, setup.area_min_bytes);
  const double preferred =
      std::clamp(4 * objects_per_area * limit, min, std::max(min, max_area_bytes));
  return fmt::format(
      "Objects that an area could hold took the slow path outside one for {} of the "
      "allocated bytes, most often at sizes of {} to {}. Try {}.",
      format_share(avoidable_bytes / all_bytes), format_bytes(commonest_size / 2),
      format_bytes(commonest_size),
      setup.is_tenure ? area_option(min, preferred, limit)
                      : fmt::format("-XX:MinTLABSize={}", preferred));
}

Finding remote_relocation(const Profile& profile, const Figures&) {
  if (!profile.numa) return {};
  const double share = 1 - profile.numa->same_node_bytes / profile.numa->bytes;
  if (share < notable_remote_share) return {};
  return fmt::format("{} of the {} relocated moved to another NUMA node.", format_share(share),
                     format_bytes(profile.numa->bytes));
}

}  // namespace

std::vector<std::string> find_notable(const Profile& profile, const Figures& figures) {
  std::vector<std::string> findings;
  for (const auto rule :
       {out_of_memory, growing_live_data, suspected_type, no_collections, serial_by_default,
        much_time_paused, missed_pause_goal, forced_full_collections, requested_collections, stalls,
        crowded_heap, area_waste, outside_areas, remote_relocation}) {
    if (Finding finding = rule(profile, figures)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace tenure::tool
