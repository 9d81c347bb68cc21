#include "report/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "recording/recording.hpp"
#include "report/allocations.hpp"
#include "report/fields.hpp"
#include "report/figures.hpp"
#include "report/live_data.hpp"

namespace tenure::tool {
namespace {

double recorded_seconds(const Recording& recording) {
  double seconds = 0;
  for (const Chunk& chunk : recording.chunks()) {
    seconds += std::max(0.0, static_cast<double>(chunk.header().duration_ns) / 1e9);
  }
  return seconds;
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
    const double id = amount(event["gcId"]);
    const auto cpu = cpu_by_id.find(id);
    collections.push_back({text(event["name"]), text(event["cause"]), timeline.seconds_to(event),
                           amount(event["duration"]), amount(event["sumOfPauses"]),
                           cpu == cpu_by_id.end() ? std::nullopt : std::optional{cpu->second}, id});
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

std::vector<HeapReading> read_heap(const Recording& recording, const Timeline& timeline,
                                   const std::vector<Collection>& collections) {
  std::set<double> old_ids;
  for (const Collection& collection : collections) {
    if (!is_young(collection.name)) old_ids.insert(collection.id);
  }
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

}  // namespace

Profile read_profile(const Recording& recording, std::string label) {
  const Timeline timeline{recording};
  const Setup setup = read_setup(recording);
  std::vector<Collection> collections = read_collections(recording, timeline);
  std::vector<HeapReading> heap = read_heap(recording, timeline, collections);
  return {.label = std::move(label),
          .setup = setup,
          .duration_s = recorded_seconds(recording),
          .collections = std::move(collections),
          .heap = std::move(heap),
          .stalls = read_stalls(recording, timeline),
          .pauses_ns = read_pauses(recording),
          .delays_ns = read_delays(recording),
          .allocations = read_allocations(recording, setup),
          .areas = read_areas(recording),
          .numa = read_numa(recording),
          .out_of_memory = read_failures(recording, timeline),
          .live = read_live_data(recording, timeline, setup)};
}

}  // namespace tenure::tool
