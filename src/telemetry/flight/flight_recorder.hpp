#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/plan.hpp"
#include "platform/threads.hpp"
#include "telemetry/events.hpp"
#include "telemetry/flight/chunk_file.hpp"
#include "telemetry/flight/chunk_queue.hpp"
#include "telemetry/flight/encode.hpp"

namespace tenure {

/// Writes a heap's events as a Java Flight Recorder file.
///
/// The emitting thread encodes an event into memory. A writer thread, which lives only as long as
/// a recording, appends what has gathered to the file once a second. No other thread writes. It
/// also encodes the samples, since naming their frames may mean reading files.
class FlightRecorder final : public EventSink {
 public:
  /// A cap must hold several chunks. A smaller one is raised to this.
  static constexpr std::size_t smallest_cap_bytes = 64 * KiB;

  /// `version` is the library's, such as "1.2.0".
  FlightRecorder(const Plan& plan, std::string_view version) : setup_{plan, version} {}
  ~FlightRecorder() override { stop(); }

  /// Ends any earlier recording, and begins a file of its own. Throws `std::system_error` if the
  /// file cannot be opened. A write that fails ends the recording with a warning. Like stop(), it
  /// waits for the disk.
  void start(const RecordingPlan& plan) { start(plan, {}); }
  /// The same into `file` if that is open, whatever file the plan names.
  void start(const RecordingPlan& plan, gc::RawDescriptor file);
  /// A `max_bytes` of 0 sets no cap.
  void start(const std::string& path, std::optional<Duration> duration, std::size_t max_bytes) {
    start({.file = path, .duration = duration, .max_bytes = max_bytes});
  }
  /// Returns once every earlier event is in the file.
  void stop();
  [[nodiscard]] bool is_recording() const { return is_recording_.load(std::memory_order_relaxed); }
  /// Returns once every earlier event is in the file, or after a second.
  void wait_for_file();

  [[nodiscard]] bool wants_samples() const override { return takes_events(); }
  [[nodiscard]] bool wants_censuses() const override { return takes_events(); }
  void on_collection(const CollectionEvent& event) override;
  void on_delay(const DelayEvent& event) override;
  void on_allocation(const AllocationEvent& event) override;
  void on_out_of_memory(const OutOfMemoryEvent& event) override;
  void on_census(const CensusEvent& event) override;
  void on_live_data(const LiveDataEvent& event) override;
  void on_holders(const HoldersEvent& event) override;
  void before_fork() override;
  void after_fork(bool in_child) override;

 private:
  /// Which samples an old collection found alive.
  struct Verdict {
    Instant start;
    Instant end;
    std::size_t live_bytes;
    std::vector<SampleId> living;
  };

  template <class Encode>
  void record(Encode encode);
  [[nodiscard]] bool takes_events() const {
    return is_recording() && !is_delayed_.load(std::memory_order_relaxed);
  }
  void run_writer(const RecordingPlan& plan);
  void write_until_stopped(const RecordingPlan& plan);
  void flush(bool even_if_idle);
  void record_samples(const std::optional<Verdict>& verdict);
  void adapt_sampling(std::size_t samples, Duration cost);
  void end_recording();

  const flight::Setup setup_;

  std::mutex control_mutex_;  ///< Orders start(), stop() and forks. Taken before `queue_mutex_`.
  gc::Thread writer_;
  pid_t writers_process_ = 0;
  std::optional<flight::ChunkFile> file_;

  std::mutex queue_mutex_;  ///< Never held during I/O.
  std::optional<flight::ChunkQueue> queue_;
  std::optional<Verdict> verdict_;  ///< The latest, until the writer takes it.
  SampleTray tray_;

  // The writer's.
  flight::Survivors survivors_;
  Instant adapted_at_;
  Duration cpu_when_adapted_{};

  std::atomic<bool> is_delayed_{false};
  std::atomic<bool> is_recording_{false};
  std::atomic<bool> has_begun_file_{false};
  std::atomic<bool> wants_flush_{false};
  std::atomic<std::uint64_t> flushes_begun_{0};
  std::atomic<std::uint64_t> flushes_done_{0};
  gc::Signal changed_;  ///< Of the last three flags, and of `flushes_done_`.
};

}  // namespace tenure
