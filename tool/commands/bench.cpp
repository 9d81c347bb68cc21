#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "bench/charts.hpp"
#include "bench/hyperalloc/hyperalloc.hpp"
#include "bench/locality.hpp"
#include "bench/measure.hpp"
#include "bench/print.hpp"
#include "bench/sleepers.hpp"
#include "bench/yardstick.hpp"
#include "commands/commands.hpp"
#include "commands/heap_flags.hpp"
#include "commands/number_flag.hpp"

namespace tenure::tool {
namespace {

constexpr std::int64_t max_mb = 1 << 20;
constexpr int max_threads = 10'000;

// What one workload's flags set.
template <class Settings>
struct Request {
  Settings settings;
  Options options;
  bool is_json = false;

  /// The options, completed from the settings by the workloads that need to.
  [[nodiscard]] Options heap_options() const { return options; }
};

template <>
Options Request<LocalitySettings>::heap_options() const {
  Options completed = options;
  if (!options.collector && !options.goal) completed.collector = CollectorKind::concurrent;
  if (!options.heap && !options.min_heap && !options.max_heap && !options.max_heap_percent) {
    completed.heap = settings.heap_bytes();
  }
  return completed;
}

template <class Settings>
using Runner = std::function<Outcome(Heap&, const Settings&, Progress&)>;

// A recording costs a little time and leaves a file, so none is made unasked.
void run_for_a_reader(const std::string& name, Options options, const Workload& workload) {
  const auto recording =
      options.record ? std::optional{settle_recording_path(options)} : std::nullopt;
  const Outcome outcome = measure(name, options, workload);
  std::cout << as_table({&outcome, 1}) << std::flush;
  if (!recording) {
    std::cout << "\nFor a page of charts, add --record run.jfr\n";
  } else if (const auto page = chart_own_recording(*recording)) {
    std::cout << "\nThe charts are in " << page->string() << '\n';
  }
}

// Call this after adding the workload's own flags, so that its help lists those first.
template <class Settings>
void run_from(CLI::App& command, const std::shared_ptr<Request<Settings>>& request,
              const Runner<Settings>& run) {
  command.add_flag("--json", request->is_json, "Print JSON, and write no page beside a recording");
  add_heap_flags(command, request->options);
  command.callback([request, run, name = command.get_name()] {
    const Workload workload = [&](Heap& heap, Progress& progress) {
      return run(heap, request->settings, progress);
    };
    if (request->is_json) {
      std::cout << as_json(measure(name, request->heap_options(), workload));
    } else {
      run_for_a_reader(name, request->heap_options(), workload);
    }
  });
}

void add_yardstick(CLI::App& bench, const char* name, const char* summary,
                   const Runner<std::uint32_t>& run) {
  const auto request = std::make_shared<Request<std::uint32_t>>();
  request->settings = 1;
  CLI::App& command = *bench.add_subcommand(name, summary);
  add_number(command, "--scale", request->settings, 1, max_scale,
             "Multiplies the live set and the work");
  run_from(command, request, run);
}

void add_hyperalloc(CLI::App& bench) {
  const auto request = std::make_shared<Request<HyperAllocSettings>>();
  HyperAllocSettings& settings = request->settings;
  CLI::App& command = *bench.add_subcommand("hyperalloc", "Amazon's HyperAlloc: a steady rate");
  command.set_help_flag("--help", "Print this help message and exit");
  add_number(command, "-a", settings.mb_per_second, 0, max_mb, "Allocation rate in MB/s");
  add_number(command, "-d", settings.seconds, 0.001, max_seconds, "Run time in seconds");
  add_number(command, "-t", settings.workers, 1, max_threads, "Worker threads");
  add_number(command, "-s", settings.long_lived_mb, 0, max_mb, "Long-lived store in MB");
  add_number(command, "-m", settings.mid_lived_mb, 0, max_mb, "Mid-lived queues in MB");
  add_number(command, "-n", settings.min_object_bytes, 0, 1 << 30, "Least object size in bytes");
  add_number(command, "-x", settings.max_object_bytes, 0, 1 << 30, "Object sizes stay below this");
  add_number(command, "-r", settings.prune_ratio, 0, 1'000'000,
             "Up to 1/r of the store is replaced a minute; 0 is one object");
  add_number(command, "-f", settings.reshuffle_ratio, 0, 1'000'000,
             "A reshuffle visits 1/f of the store; 0 is none");
  add_number(command, "-p,--ramp-up-seconds", settings.ramp_up_seconds, 0, max_seconds,
             "Seconds to reach the full rate");
  add_number(command, "-z", settings.smoothness, 0, 1, "Allocate in bursts; 0 is the spikiest");
  command.add_option("-l", settings.result_file, "Append the original's result line to this file")
      ->type_name("FILE");
  command.add_option("-b,--allocation-log", settings.rate_log, "Log the rate every 100 ms")
      ->type_name("FILE");
  for (const char* flag : {"-c", "-u"}) {
    command.add_option_function<std::string>(
        flag, [flag](const auto&) { fmt::print(stderr, "tenure: {} is ignored\n", flag); },
        "Ignored, as in the original");
  }
  const auto set_heap = [request](const std::string& text) {
    request->options.heap = read_number<std::int64_t>("-h", text, 2, max_mb) * bytes_per_mb;
  };
  command.add_option_function<std::string>("-h", set_heap, "As --heap, in MB")
      ->type_name("N")
      ->trigger_on_parse();
  run_from<HyperAllocSettings>(command, request, run_hyperalloc);
}

void add_locality(CLI::App& bench) {
  const auto request = std::make_shared<Request<LocalitySettings>>();
  CLI::App& command = *bench.add_subcommand(
      "locality", "NUMA: the share of data that relocation leaves on its owner's node");
  command.footer("Unless flags say otherwise, it runs concurrent in a heap that fits the data.");
  add_number(command, "--live-mb", request->settings.live_mib, 1, max_mb, "Data over all nodes");
  run_from<LocalitySettings>(command, request, run_locality);
}

void add_sleepers(CLI::App& bench) {
  const auto request = std::make_shared<Request<SleepersSettings>>();
  SleepersSettings& settings = request->settings;
  CLI::App& command = *bench.add_subcommand("sleepers", "Pauses while many deep stacks sleep");
  add_number(command, "--threads", settings.threads, 0, max_threads, "Sleeping threads");
  add_number(command, "--frames", settings.frames, 0, 10'000, "Calls on each one's stack");
  add_number(command, "--fibers", settings.fibers, 0, 1'000'000, "Parked fibers besides");
  add_number(command, "--roots", settings.roots, 0, 100'000'000, "Roots besides");
  add_number(command, "--collections", settings.collections, 1, 100'000, "Full collections");
  run_from<SleepersSettings>(command, request, run_sleepers);
}

}  // namespace

void add_bench(CLI::App& app) {
  CLI::App& bench = *app.add_subcommand("bench", "Run a workload and print what collecting cost");
  bench.require_subcommand(1)->ignore_case();
  add_yardstick(bench, "trees", "Allocation: short-lived binary trees", run_trees);
  add_yardstick(bench, "ring", "Mid-lived data: messages through a ring", run_ring);
  add_yardstick(bench, "graph", "Barriers: random old-to-young stores", run_graph);
  add_yardstick(bench, "map", "Loads and locality: a persistent search tree", run_map);
  add_yardstick(bench, "cache", "Sharing: four threads on one table of lists", run_cache);
  add_yardstick(bench, "splay", "Mid-lived data: a splay tree that keeps changing", run_splay);
  add_yardstick(bench, "trie", "Copying slots: a persistent 32-way vector", run_trie);
  add_yardstick(bench, "weak", "Weak references to short-lived objects", run_weak);
  add_yardstick(bench, "script", "A small heap in which almost nothing lives", run_script);
  add_yardstick(bench, "text", "Spikes: documents of strings of every size", run_text);
  add_yardstick(bench, "index", "Relinking: a hash table that evicts the least recent", run_index);
  add_hyperalloc(bench);
  add_locality(bench);
  add_sleepers(bench);
}

}  // namespace tenure::tool
