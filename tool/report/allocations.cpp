#include "report/allocations.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/fields.hpp"

namespace tenure::tool {
namespace {

/// Twice what a JVM records by default. A graph any taller could not be read.
constexpr std::size_t max_frames = 128;

/// All that one stack allocated of one type.
struct Site {
  Value stack;
  Value type;
  double bytes = 0;
};

/// The bytes that an allocation event stands for. An object that opens an area stands for the area.
double weight_of(const Value& event) {
  for (const std::string_view field : {"weight", "tlabSize", "allocationSize"}) {
    if (const auto bytes = known_amount(event[field])) return *bytes;
  }
  return 0;
}

/// A JVM's first sample of a thread also carries what the thread allocated before the recording.
template <class Visit>
void each_sample_but_first(const Events& samples, Visit visit) {
  std::map<double, Value> earliest_by_thread;
  samples.each([&](Value sample) {
    const auto [earliest, is_first] =
        earliest_by_thread.try_emplace(amount(sample["eventThread"]["osThreadId"]), sample);
    if (is_first) return;
    if (sample["startTime"].integer() < earliest->second["startTime"].integer()) {
      std::swap(sample, earliest->second);
    }
    visit(sample);
  });
}

/// Events far outnumber sites, so they are summed before any name is decoded.
std::vector<Site> read_sites(const Recording& recording, const Setup& setup) {
  std::vector<Site> sites;
  std::map<std::pair<const void*, const void*>, std::size_t> index_of_site;
  const auto add = [&](const Value& event) {
    const Site site{event["stackTrace"], event["objectClass"]};
    const auto [entry, is_new] =
        index_of_site.try_emplace({site.stack.identity(), site.type.identity()}, sites.size());
    if (is_new) sites.push_back(site);
    sites[entry->second].bytes += weight_of(event);
  };
  const Events& samples = recording.events("jdk.ObjectAllocationSample");
  setup.is_tenure ? samples.each(add) : each_sample_but_first(samples, add);
  if (sites.empty()) {
    recording.events("jdk.ObjectAllocationInNewTLAB").each(add);
    recording.events("jdk.ObjectAllocationOutsideTLAB").each(add);
  }
  return sites;
}

/// The outermost first. A stack that lost its base gets one that says so, as its first frame would
/// otherwise pass for the start of a thread.
std::vector<std::string> frames_of(const Value& stack, const Setup& setup) {
  std::vector<std::string> frames;
  bool is_too_deep = false;
  stack["frames"].each_element([&](const Value& frame) {
    is_too_deep = frames.size() == max_frames;
    if (!is_too_deep) frames.push_back(frame_name(frame, setup));
    return !is_too_deep;
  });
  if (is_too_deep || stack["truncated"].integer() == 1) frames.emplace_back("[truncated]");
  std::ranges::reverse(frames);
  return frames;
}

std::map<double, Placement> read_bytes_by_size(const Recording& recording) {
  std::map<double, Placement> totals;
  const auto gather = [&](std::string_view type, double Placement::*side) {
    recording.events(type).each([&](const Value& event) {
      const double size = std::max(1.0, amount(event["allocationSize"]));
      totals[std::exp2(std::ceil(std::log2(size)))].*side += weight_of(event);
    });
  };
  gather("jdk.ObjectAllocationInNewTLAB", &Placement::inside_bytes);
  gather("jdk.ObjectAllocationOutsideTLAB", &Placement::outside_bytes);
  return totals;
}

}  // namespace

Allocations read_allocations(const Recording& recording, const Setup& setup) {
  Allocations allocations{.bytes_by_size = read_bytes_by_size(recording)};
  for (const Site& site : read_sites(recording, setup)) {
    const std::string type = type_name(site.type);
    allocations.bytes_by_type[type] += site.bytes;
    allocations.calls.add(frames_of(site.stack, setup), type, site.bytes);
  }
  return allocations;
}

}  // namespace tenure::tool
