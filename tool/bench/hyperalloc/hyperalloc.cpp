#include "bench/hyperalloc/hyperalloc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <fstream>
#include <system_error>

#include "bad_input.hpp"
#include "bench/hyperalloc/worker.hpp"

namespace tenure::tool {
namespace {

constexpr Milliseconds sample_period{100};

// With no path, the stream stays closed and takes no output.
std::ofstream open_output(const std::string& path, std::ios::openmode mode) {
  std::ofstream file;
  if (path.empty()) return file;
  file.open(path, mode);
  if (!file) {
    throw BadInput{
        fmt::format("cannot write {}: {}", path, std::generic_category().message(errno))};
  }
  return file;
}

void close_output(std::ofstream& file, const std::string& path) {
  if (path.empty()) return;
  file.close();
  if (!file) throw std::system_error{errno, std::generic_category(), "cannot write " + path};
}

double requested_mb(const std::deque<Worker>& workers) {
  std::int64_t bytes = 0;
  for (const Worker& worker : workers) bytes += worker.requested_bytes();
  return static_cast<double>(bytes) / bytes_per_mb;
}

// The original's line. The false says that references are not compressed.
std::string result_line(const HyperAllocSettings& settings, std::int64_t heap_mb,
                        double mb_per_second) {
  return fmt::format("{},{},{},{},false,{},{},{},{},{},\n", heap_mb, settings.mb_per_second,
                     static_cast<std::int64_t>(mb_per_second),
                     (settings.long_lived_mb + settings.mid_lived_mb) / heap_mb, settings.workers,
                     settings.min_object_bytes, settings.max_object_bytes, settings.prune_ratio,
                     settings.reshuffle_ratio);
}

// Returns the MB that were allocated.
double run_threads(Heap& heap, const HyperAllocSettings& settings, std::ostream& rate_log,
                   Progress& progress) {
  Store store{settings};
  std::deque<Worker> workers;
  for (int i = 0; i < settings.workers; ++i) workers.emplace_back(settings, store, Random(i));

  const Clock::time_point start = Clock::now();
  Crew crew{heap};
  crew.start([&] { store.run(crew, start); });
  for (Worker& worker : workers) crew.start([&] { worker.run(crew, start); });

  const Seconds end{settings.seconds};
  Seconds sampled_at{};
  double sampled_mb = 0;
  while (sampled_at < end && !crew.should_stop()) {
    nap(std::min<Seconds>(sample_period, end - sampled_at));
    const Seconds now = Clock::now() - start;
    const double mb = requested_mb(workers);
    blocking([&] {
      rate_log << fmt::format("{:.2f}, {:.2f}\n", now.count(),
                              (mb - sampled_mb) / (now - sampled_at).count());
      progress.show(now / end);
    });
    sampled_at = now;
    sampled_mb = mb;
  }
  crew.request_stop();
  crew.join();
  return requested_mb(workers);
}

}  // namespace

Outcome run_hyperalloc(Heap& heap, HyperAllocSettings settings, Progress& progress) {
  if (settings.max_object_bytes < settings.min_object_bytes) {
    throw BadInput{fmt::format("-x is {}, but must be at least -n, which is {}",
                               settings.max_object_bytes, settings.min_object_bytes)};
  }
  settings.min_object_bytes = std::max(settings.min_object_bytes, Item::overhead_bytes);
  settings.max_object_bytes = std::max(settings.max_object_bytes, Item::overhead_bytes);
  std::ofstream results = open_output(settings.result_file, std::ios::app);
  std::ofstream rate_log = open_output(settings.rate_log, std::ios::trunc);

  const double mb_per_second = run_threads(heap, settings, rate_log, progress) / settings.seconds;

  const auto heap_bytes = static_cast<std::int64_t>(heap.statistics().max_heap_bytes);
  results << result_line(settings, std::max<std::int64_t>(heap_bytes / bytes_per_mb, 1),
                         mb_per_second);
  close_output(results, settings.result_file);
  close_output(rate_log, settings.rate_log);
  const Baseline asked_for{"the rate asked for", static_cast<double>(settings.mb_per_second)};
  return {{"achieved_mb_per_s", mb_per_second, Unit::mb_per_second, asked_for}};
}

}  // namespace tenure::tool
