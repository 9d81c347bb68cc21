#include "report/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "recording/describe.hpp"
#include "recording/recording.hpp"
#include "report/figures.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t max_label_bytes = 200;

std::string text(const Value& value) { return describe(value, max_label_bytes); }

/// No amount is negative; a JVM writes -1 for one that it does not know.
std::optional<double> known_amount(const Value& value) {
  const auto integer = value.integer();
  if (!integer || *integer < 0) return {};
  return static_cast<double>(*integer);
}

double amount(const Value& value) { return known_amount(value).value_or(0); }

class Timeline {
 public:
  explicit Timeline(const Recording& recording)
      : start_ns_{recording.chunks().front().header().start_ns} {}

  [[nodiscard]] double seconds_to(const Value& event) const {
    const long double instant = event["startTime"].integer().value_or(start_ns_);
    return static_cast<double>((instant - start_ns_) / 1e9);
  }

 private:
  std::int64_t start_ns_;
};

double recorded_seconds(const Recording& recording) {
  double seconds = 0;
  for (const Chunk& chunk : recording.chunks()) {
    seconds += std::max(0.0, static_cast<double>(chunk.header().duration_ns) / 1e9);
  }
  return seconds;
}

/// A JVM names an array of bytes "[B", and one of strings "[Ljava.lang.String;".
std::string source_spelling(std::string name) {
  static const std::map<std::string_view, std::string_view> primitives{
      {"Z", "boolean"}, {"B", "byte"}, {"C", "char"},  {"S", "short"},
      {"I", "int"},     {"J", "long"}, {"F", "float"}, {"D", "double"}};
  const std::size_t dimensions = name.find_first_not_of('[');
  if (dimensions == 0 || dimensions == std::string::npos) return name;
  std::string element = name.substr(dimensions);
  if (const auto primitive = primitives.find(element); primitive != primitives.end()) {
    element = primitive->second;
  } else if (element.starts_with('L') && element.ends_with(';')) {
    element = element.substr(1, element.size() - 2);
  } else {
    return name;
  }
  for (std::size_t i = 0; i < dimensions; ++i) element += "[]";
  return element;
}

std::string name_jvm_collector(const Value& configuration) {
  const std::string young = text(configuration["youngCollector"]);
  std::string old = text(configuration["oldCollector"]);
  return young.empty() || young == "N/A" ? old : fmt::format("{} + {}", young, old);
}

bool jvm_chose_serial(const Recording& recording) {
  bool chose = false;
  recording.events("jdk.BooleanFlag").each([&](const Value& flag) {
    chose |= text(flag["name"]) == "UseSerialGC" && flag["value"].integer() == 1 &&
             text(flag["origin"]) == "Ergonomic";
  });
  return chose;
}

Setup read_setup(const Recording& recording) {
  const Value runtime = recording.events("jdk.JVMInformation").last();
  const Value collector = recording.events("jdk.GCConfiguration").last();
  const Value tenure = recording.events("tenure.Configuration").last();

  Setup setup;
  setup.is_tenure = !tenure.is_null();
  const std::string version = text(runtime["jvmVersion"]);
  setup.runtime = version.substr(0, version.find(" for "));  // The rest tells how it was built.
  setup.max_heap_bytes =
      known_amount(recording.events("jdk.GCHeapConfiguration").last()["maxSize"]);
  setup.pause_goal_ns = known_amount(collector["pauseTarget"]);
  setup.parallel_threads = std::max(1.0, amount(collector["parallelGCThreads"]));
  setup.concurrent_threads = std::max(1.0, amount(collector["concurrentGCThreads"]));
  if (setup.is_tenure) {
    setup.collector = text(tenure["collector"]);
    setup.is_serial_by_default = setup.collector == "serial" && tenure["automatic"].integer() == 1;
    setup.cpus = known_amount(tenure["cpus"]);
    setup.area_min_bytes = amount(tenure["areaMinSize"]);
    setup.area_preferred_bytes = amount(tenure["areaPreferredSize"]);
    setup.area_waste_limit_bytes = amount(tenure["areaWasteLimit"]);
  } else {
    setup.collector = name_jvm_collector(collector);
    setup.is_serial_by_default = jvm_chose_serial(recording);
    setup.cpus =
        known_amount(recording.events("jdk.ContainerConfiguration").last()["effectiveCpuCount"]);
  }
  return setup;
}

std::vector<Collection> read_collections(const Recording& recording, const Timeline& timeline) {
  std::map<double, double> cpu_by_id;
  recording.events("jdk.GCCPUTime").each([&](const Value& event) {
    cpu_by_id[amount(event["gcId"])] += amount(event["userTime"]) + amount(event["systemTime"]);
  });
  std::vector<Collection> collections;
  recording.events("jdk.GarbageCollection").each([&](const Value& event) {
    const auto cpu = cpu_by_id.find(amount(event["gcId"]));
    collections.push_back({text(event["name"]), text(event["cause"]), timeline.seconds_to(event),
                           amount(event["duration"]), amount(event["sumOfPauses"]),
                           cpu == cpu_by_id.end() ? std::nullopt : std::optional{cpu->second}});
  });
  std::ranges::stable_sort(collections, {}, &Collection::start_s);
  return collections;
}

std::vector<double> read_pauses(const Recording& recording) {
  std::vector<double> pauses;
  const auto gather = [&](std::string_view type, std::string_view field) {
    recording.events(type).each(
        [&](const Value& event) { pauses.push_back(amount(event[field])); });
  };
  gather("jdk.GCPhasePause", "duration");
  if (pauses.empty()) gather("jdk.GarbageCollection", "longestPause");
  std::ranges::sort(pauses);
  return pauses;
}

std::vector<HeapReading> read_heap(const Recording& recording, const Timeline& timeline) {
  std::set<double> old_ids;
  recording.events("jdk.GarbageCollection").each([&](const Value& event) {
    if (!is_young(text(event["name"]))) old_ids.insert(amount(event["gcId"]));
  });
  std::vector<HeapReading> readings;
  recording.events("jdk.GCHeapSummary").each([&](const Value& event) {
    const bool is_after = text(event["when"]) == "After GC";
    readings.push_back({timeline.seconds_to(event), amount(event["heapUsed"]), is_after,
                        is_after && old_ids.contains(amount(event["gcId"]))});
  });
  std::ranges::stable_sort(readings, {}, &HeapReading::time_s);
  return readings;
}

/// A JVM, and Tenure 0.1, record only the delays of allocations.
const Events& delay_events(const Recording& recording) {
  const Events& delays = recording.events("tenure.Delay");
  return delays.last().is_null() ? recording.events("jdk.ZAllocationStall") : delays;
}

std::vector<double> read_delays(const Recording& recording) {
  std::vector<double> delays;
  delay_events(recording).each(
      [&](const Value& event) { delays.push_back(amount(event["duration"])); });
  std::ranges::sort(delays);
  return delays;
}

std::vector<Stall> read_stalls(const Recording& recording, const Timeline& timeline) {
  std::vector<Stall> stalls;
  delay_events(recording).each([&](const Value& event) {
    const std::optional<double> stalled = known_amount(event["stalled"]);
    if (!stalled) {
      stalls.push_back({timeline.seconds_to(event), amount(event["duration"])});
    } else if (*stalled > 0) {
      stalls.push_back({timeline.seconds_to(event), *stalled, text(event["cause"])});
    }
  });
  std::ranges::stable_sort(stalls, {}, &Stall::start_s);
  return stalls;
}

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

std::map<std::string, double> read_bytes_by_type(const Recording& recording, const Setup& setup) {
  std::map<std::string, double> totals;
  std::unordered_map<const void*, double*> total_of_class;
  const auto add = [&](const Value& event) {
    const Value type = event["objectClass"];
    double*& total = total_of_class[type.identity()];
    if (total == nullptr) total = &totals[source_spelling(text(type))];
    *total += weight_of(event);
  };
  const Events& samples = recording.events("jdk.ObjectAllocationSample");
  setup.is_tenure ? samples.each(add) : each_sample_but_first(samples, add);
  if (totals.empty()) {
    recording.events("jdk.ObjectAllocationInNewTLAB").each(add);
    recording.events("jdk.ObjectAllocationOutsideTLAB").each(add);
  }
  return totals;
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

std::optional<AreaTotals> read_areas(const Recording& recording) {
  AreaTotals totals;
  recording.events("tenure.AreaStatistics").each([&](const Value& event) {
    totals.refills += amount(event["refills"]);
    totals.wasted_bytes += amount(event["wasted"]);
    totals.outside_bytes += amount(event["outsideSize"]);
  });
  return totals.refills > 0 ? std::optional{totals} : std::nullopt;
}

std::optional<NumaTotals> read_numa(const Recording& recording) {
  NumaTotals totals;
  recording.events("tenure.NumaRelocation").each([&](const Value& event) {
    const double bytes = amount(event["size"]);
    const auto source = event["sourceNode"].integer();
    totals.bytes += bytes;
    totals.same_node_bytes += source == event["targetNode"].integer() ? bytes : 0;
    totals.local_worker_bytes += source == event["workerNode"].integer() ? bytes : 0;
  });
  return totals.bytes > 0 ? std::optional{totals} : std::nullopt;
}

Failures read_failures(const Recording& recording, const Timeline& timeline) {
  Failures failures;
  recording.events("tenure.OutOfMemory").each([&](const Value& event) {
    if (failures.count++ == 0) failures = {1, timeline.seconds_to(event), amount(event["size"])};
  });
  return failures;
}

std::map<std::string, double> read_last_census(const Recording& recording) {
  const Events& rows = recording.events("jdk.ObjectCount");
  const auto last_time = rows.last()["startTime"].integer();
  std::map<std::string, double> totals;
  rows.each([&](const Value& row) {
    if (row["startTime"].integer() != last_time) return;
    totals[source_spelling(text(row["objectClass"]))] += amount(row["totalSize"]);
  });
  return totals;
}

}  // namespace

Profile read_profile(const Recording& recording, std::string label) {
  const Timeline timeline{recording};
  const Setup setup = read_setup(recording);
  return {.label = std::move(label),
          .setup = setup,
          .duration_s = recorded_seconds(recording),
          .collections = read_collections(recording, timeline),
          .heap = read_heap(recording, timeline),
          .stalls = read_stalls(recording, timeline),
          .pauses_ns = read_pauses(recording),
          .delays_ns = read_delays(recording),
          .bytes_by_type = read_bytes_by_type(recording, setup),
          .bytes_by_size = read_bytes_by_size(recording),
          .areas = read_areas(recording),
          .numa = read_numa(recording),
          .out_of_memory = read_failures(recording, timeline),
          .live_bytes_by_type = read_last_census(recording)};
}

}  // namespace tenure::tool
