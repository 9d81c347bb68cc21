// The heap itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tenure/c/heap.h>
#include <tenure/c/inspection.h>
#include <tenure/c/lifetime.h>
#include <tenure/cpp/errors.hpp>
#include <tenure/options.hpp>

namespace tenure {

using Statistics = tenure_statistics;
using CensusRow = tenure_census_row;
using PathStep = tenure_path_step;

namespace detail {
TENURE_API tenure_heap* create_heap(const Options& options) noexcept;
TENURE_API std::vector<CensusRow> census(tenure_heap* heap);
TENURE_API std::vector<PathStep> path_to(tenure_heap* heap, const void* object);
TENURE_API std::string metrics(const tenure_heap* heap);
}  // namespace detail

/// A garbage-collected heap. Any thread may call its members.
class Heap {
 public:
  /// Sizes itself from the container and `TENURE_OPTIONS`, and attaches this thread.
  Heap() : Heap{Options{}} {}
  /// The same, with options that override `TENURE_OPTIONS`. Throws `OptionError` or `OutOfMemory`.
  explicit Heap(const Options& options) : heap_{detail::check(detail::create_heap(options))} {}
  /// The same, from text such as `--collector=regional --heap=1g`.
  explicit Heap(std::string_view options) : Heap{Options::parse(options)} {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  /// Runs every finalizer and destructor that has not yet run, then frees the heap. Other threads
  /// must have detached or exited. Roots that outlive the heap read as null.
  ~Heap() { tenure_heap_destroy(heap_); }

  /// Returns after a collection of the whole heap that began after the call.
  void collect() { detail::check(tenure_collect(heap_)); }
  /// Returns after a collection of the young generation that began after the call.
  void collect_young() { detail::check(tenure_collect_young(heap_)); }
  /// Waits for the end of any collection that is running beside the program.
  void finish_collection() { detail::check(tenure_finish_collection(heap_)); }
  /// Collects the whole heap and gives its free memory back to the system.
  void trim() { detail::check(tenure_trim(heap_)); }

  /// Runs the finalizers and destructors that are due on this thread, and returns how many ran,
  /// with those that ran unasked since the last call. From the first call on, they run unasked only
  /// if they pile up.
  std::size_t run_finalizers() { return tenure_run_finalizers(heap_); }
  /// From now on, a thread runs them as they fall due, beside the program.
  void start_finalizer_thread() { detail::check(tenure_start_finalizer_thread(heap_)); }

  /// Starts a flight recording into `path`, ending any earlier one.
  void start_recording(const std::string& path) {
    detail::check(tenure_start_recording(heap_, path.c_str()));
  }
  /// Ends the flight recording, if there is one, and completes its file.
  void stop_recording() { detail::check(tenure_stop_recording(heap_)); }

  /// "serial", "parallel", "regional" or "concurrent".
  [[nodiscard]] std::string_view collector_name() const { return tenure_collector_name(heap_); }
  /// Totals since the heap was created, and its present size.
  [[nodiscard]] Statistics statistics() const {
    Statistics statistics;
    tenure_get_statistics(heap_, &statistics, sizeof statistics);
    return statistics;
  }
  /// The same in the text format of Prometheus, for a service's own endpoint.
  [[nodiscard]] std::string metrics() const { return detail::metrics(heap_); }
  /// Bytes that `concurrent` has moved from one NUMA node to another, by threads on a third.
  [[nodiscard]] std::uint64_t relocated_bytes(int source_node = TENURE_ANY_NODE,
                                              int target_node = TENURE_ANY_NODE,
                                              int worker_node = TENURE_ANY_NODE) const {
    return tenure_relocated_bytes(heap_, source_node, target_node, worker_node);
  }
  /// The reachable objects by type, the most bytes first. Counted in a pause.
  [[nodiscard]] std::vector<CensusRow> census() { return detail::census(heap_); }
  /// Why `object` is alive: a shortest path to it from a root. Stacks are tried last.
  [[nodiscard]] std::vector<PathStep> path_to(const void* object) {
    return detail::path_to(heap_, object);
  }
  /// Checks the heap in a pause, as `--verify` does. Throws `UsageError` naming the first fault.
  void verify() { detail::check(tenure_verify(heap_)); }

  /// The same heap for the C API.
  [[nodiscard]] tenure_heap* handle() const noexcept { return heap_; }

 private:
  tenure_heap* heap_;
};

/// Reports memory outside this thread's heap that objects have come to own (positive) or have
/// released (negative). Growth brings collections forward. A safepoint when positive.
inline void adjust_external_bytes(std::ptrdiff_t change) {
  detail::check(tenure_adjust_external_bytes(change));
}

/// The same as `::fork()`, whose child can go on using every heap, but it throws if it fails.
inline pid_t fork() {
  const pid_t child = tenure_fork();
  if (child < 0) detail::throw_last_error();
  return child;
}

}  // namespace tenure
