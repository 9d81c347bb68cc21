#include "inspection/subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "platform/doorbell.hpp"

namespace tenure::inspection {
namespace {

constexpr std::size_t recorded_paths = 16;
constexpr Duration wait_for_an_allocation = std::chrono::seconds{3};

// Twice a recording's, as a watch is short and few of its samples survive.
constexpr double most_watched_per_second = 2 * most_samples_per_second;

Duration longest_pause_for_holders(const Plan& plan) {
  return plan.pause_goal / (plan.collector == CollectorKind::concurrent ? 40 : 10);
}

std::string describe(const Frame& frame) {
  return frame.line > 0 ? fmt::format("{} ({}:{})", frame.function, frame.file, frame.line)
                        : fmt::format("{} ({})", frame.function, frame.file);
}

}  // namespace

Subject::Subject(Runtime& runtime, FlightRecorder& recorder)
    : runtime_{runtime}, recorder_{recorder}, growth_{longest_pause_for_holders(runtime.plan())} {
  runtime.errands().set_runner([this](Errand errand) { run(errand); });
}

// No collection reports this pause to the log and the recording, so it is reported as a delay.
PauseTimes Subject::look(GraphVisitor& visitor) {
  reserve::require_ample();
  SeenObjects seen{runtime_.heap().tables()};
  const Delay delay{runtime_.delays(), DelayCause::inspection};
  Delay::Part{DelayCause::inspection}.insist();
  return runtime_.inspect(
      [&](const WorldStopped& stopped) { runtime_.graph().walk(stopped, seen, visitor); });
}

// Under `serial`, nothing but its own calls has ever collected a program with one thread. So what
// it has registered, such as a VM's stack, may be out of date between those.
bool Subject::may_collect_from_outside() const {
  const World& world = runtime_.world();
  const bool is_alone = !runtime_.plan().starts_threads() && world.size() == 1;
  return runtime_.collector().may_collect_from_outside() &&
         !(is_alone && world.prefers_safepoints());
}

bool Subject::collect(Effort effort) {
  if (may_collect_from_outside()) {
    runtime_.admission().collect_for_outsider(effort);
    return true;
  }
  const Errand errand = effort == Effort::trim ? Errand::trim : Errand::collect;
  const auto is_done = [this, before = collecting_errands_done_.load()] {
    return collecting_errands_done_.load() != before;
  };
  runtime_.errands().post(errand);
  if (errand_done_.wait_until(is_done, wait_for_an_allocation)) return true;
  return !runtime_.errands().withdraw(errand) && errand_done_.wait_until(is_done);
}

void Subject::run(Errand errand) {
  if (errand == Errand::collect || errand == Errand::trim) {
    blocking([&] {
      runtime_.admission().collect(errand == Errand::trim ? Effort::trim : Effort::full);
    });
    ++collecting_errands_done_;
    return errand_done_.notify();
  }
  if (!recorder_.wants_censuses()) return;
  const bool has_failed = errand == Errand::explain_failure;
  blocking([&] {
    const Delay delay{runtime_.delays(), DelayCause::inspection};
    Delay::Part{DelayCause::inspection}.insist();
    if_memory_allows([&] { record_holders(has_failed); });
    // Most programs end when they run out of memory, and the file must have the reason by then.
    if (has_failed) recorder_.wait_for_file();
  });
}

void Subject::record_holders(bool has_failed) {
  Routes routes{has_failed ? std::nullopt : std::optional{growth_.longest_pause()}};
  const PauseTimes pause = look(routes);
  if (routes.has_given_up()) return;
  const ObjectGraph& graph = runtime_.graph();
  std::vector<HoldingPath> paths;
  for (const Routes::Id id : routes.heaviest(recorded_paths)) {
    const Routes::Route& route = routes[id];
    paths.push_back({graph.name_of(route.type), routes.describe(id, graph), route.count.objects,
                     route.count.bytes});
  }
  const std::uint64_t collection = latest_collection_.load();
  runtime_.events().on_holders({collection, pause.start, pause.end - pause.start, paths});
  if (has_failed)
    runtime_.events().on_census({collection, NamedCensus{routes.census(), graph}.rows()});
}

void Subject::watch(Duration period) {
  const double affordable = SampleTray::most_samples / (2 * Seconds{period}.count());
  tray_.restart(static_cast<std::size_t>(std::clamp(affordable, 1.0, most_watched_per_second)));
  is_watching_.store(true);
}

void Subject::stop_watching() {
  is_watching_.store(false);
  static_cast<void>(tray_.take());
}

std::map<Routes::Id, std::string> Subject::find_sites(const Routes& routes) {
  std::unordered_map<SampleId, Routes::Id> route_of;
  for (const auto& [sample, route] : routes.sightings()) route_of[sample] = route;
  std::vector<AllocationSample> survivors;
  tray_.for_each([&](const AllocationSample& sample) {
    if (route_of.contains(sample.id)) survivors.push_back(sample);
  });

  std::map<Routes::Id, std::map<std::string, std::size_t>> weights;
  for (const AllocationSample& sample : survivors) {
    const std::vector<const Frame*> frames = name_frames(sample.backtrace);
    if (!frames.empty()) weights[route_of[sample.id]][describe(*frames.front())] += sample.weight;
  }
  std::map<Routes::Id, std::string> sites;
  for (const auto& [route, by_site] : weights) {
    sites[route] =
        std::ranges::max_element(by_site, {}, [](const auto& site) { return site.second; })->first;
  }
  return sites;
}

void Subject::on_allocation(const AllocationEvent& event) {
  if (wants_samples()) tray_.offer(event);
}

void Subject::on_collection(const CollectionEvent& event) {
  latest_collection_.store(event.id);
  doorbell::mend();
}

void Subject::on_live_data(const LiveDataEvent& event) {
  if (growth_.is_look_due(event.census.total_objects(), runtime_.live_data(), Clock::now())) {
    runtime_.errands().post(Errand::find_holders);
  }
}

void Subject::after_fork(bool in_child) {
  tray_.mutex().unlock();
  if (!in_child) return;
  in_use_.forget_holder();
  is_watching_.store(false);
}

}  // namespace tenure::inspection
