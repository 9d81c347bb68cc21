#include "experiment/experiment.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "bad_input.hpp"
#include "bench/hyperalloc/hyperalloc.hpp"
#include "bench/measure.hpp"
#include "experiment/affinity.hpp"

namespace tenure::tool {
namespace {

struct Case {
  const char* name;
  int cpus;
  std::int64_t mb_per_second;
  std::optional<CollectorKind> collector;  // Without one, the library chooses.
};

constexpr std::array cases{Case{"one-cpu", 1, 128, std::nullopt},
                           Case{"two-cpus", 2, 256, std::nullopt},
                           Case{"one-cpu-concurrent", 1, 128, CollectorKind::concurrent}};

Outcome run_case(const Case& setup, double seconds, const std::filesystem::path& recording) {
  // As with the JVM's -Xmx1G, the heap starts small.
  Options options = Options::parse("--memory=2g --max-heap=1g");
  options.collector = setup.collector;
  options.record = recording;
  HyperAllocSettings settings;
  settings.mb_per_second = setup.mb_per_second;
  settings.seconds = seconds;

  const CpuLimit limit{setup.cpus};
  Outcome outcome = measure("hyperalloc", options, [&](Heap& heap, Progress& progress) {
    return run_hyperalloc(heap, settings, progress);
  });
  outcome.insert(outcome.begin(), {{"case", setup.name},
                                   {"cpus", setup.cpus},
                                   {"mb_per_s", setup.mb_per_second, Unit::mb_per_second}});
  return outcome;
}

}  // namespace

ExperimentResults run_experiment(double seconds, const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw BadInput{fmt::format("cannot write {}: {}", folder.string(), error.message())};

  ExperimentResults results;
  for (const Case& setup : cases) {
    if (setup.cpus > allowed_cpus()) {
      fmt::print(stderr, "tenure: leaving out {}, which needs {} CPUs\n", setup.name, setup.cpus);
      continue;
    }
    fmt::print(stderr, "{}: {} MB/s for {} s\n", setup.name, setup.mb_per_second, seconds);
    results.recordings.push_back(folder / fmt::format("{}.jfr", setup.name));
    results.cases.push_back(run_case(setup, seconds, results.recordings.back()));
  }
  return results;
}

}  // namespace tenure::tool
