#include "telemetry/flight/flight_recorder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include "base/report.hpp"

namespace tenure {
namespace {

constexpr Duration flush_interval = std::chrono::seconds{1};
constexpr std::size_t largest_chunk_bytes = 1 * MiB;
constexpr std::size_t chunks_in_cap = 8;

}  // namespace

void FlightRecorder::start(const RecordingPlan& plan, gc::RawDescriptor file) {
  const std::lock_guard control{control_mutex_};
  end_recording();

  const std::size_t max_bytes = plan.max_bytes.value_or(0);
  const std::size_t cap = max_bytes == 0 ? 0 : std::max(max_bytes, smallest_cap_bytes);
  const std::size_t chunk_bytes =
      cap == 0 ? largest_chunk_bytes : std::min(largest_chunk_bytes, cap / chunks_in_cap);
  if (file.is_open()) {
    file_.emplace(std::move(file));
  } else {
    file_.emplace(plan.file, cap, plan.max_age);
  }
  {
    const std::lock_guard lock{queue_mutex_};
    queue_.emplace(chunk_bytes,
                   [this](flight::ChunkBuilder& chunk) { flight::encode_setup(chunk, setup_); });
    verdict_.reset();
  }
  tray_.restart(first_samples_per_second);
  writers_process_ = getpid();
  has_begun_file_ = false;
  is_delayed_ = plan.delay.has_value();
  is_recording_ = true;
  if (!writer_.start("tenure-recorder", [this, plan] { run_writer(plan); })) {
    end_recording();
    throw std::system_error{std::make_error_code(std::errc::resource_unavailable_try_again),
                            "cannot start a thread for the recording " + plan.file};
  }
  // From here on, even a program that is killed at once leaves a file that opens.
  changed_.wait_until([this] { return has_begun_file_.load(); });
}

void FlightRecorder::stop() {
  const std::lock_guard control{control_mutex_};
  end_recording();
}

void FlightRecorder::end_recording() {
  // A fork copies no writer, so its child lets go of the file without writing.
  if (writers_process_ != getpid()) writer_.forget();
  is_recording_ = false;
  changed_.notify();
  writer_.join();
  file_.reset();
}

template <class Encode>
void FlightRecorder::record(Encode encode) {
  const std::lock_guard lock{queue_mutex_};
  if (!queue_) return;
  queue_->add(encode);
  if (queue_->has_full_chunk() && !wants_flush_.exchange(true)) changed_.notify();
}

void FlightRecorder::on_collection(const CollectionEvent& event) {
  if (!takes_events()) return;
  record([&](flight::ChunkBuilder& chunk) { flight::encode_collection(chunk, event); });
}

void FlightRecorder::on_delay(const DelayEvent& event) {
  if (!takes_events()) return;
  record([&](flight::ChunkBuilder& chunk) { flight::encode_delay(chunk, event); });
}

void FlightRecorder::on_allocation(const AllocationEvent& event) {
  if (takes_events()) tray_.offer(event);
}

void FlightRecorder::on_out_of_memory(const OutOfMemoryEvent& event) {
  if (!takes_events()) return;
  record([&](flight::ChunkBuilder& chunk) { flight::encode_out_of_memory(chunk, event); });
}

void FlightRecorder::on_census(const CensusEvent& event) {
  if (!takes_events()) return;
  record([&](flight::ChunkBuilder& chunk) {
    flight::encode_census(chunk, flight::TypeId::object_count, event);
  });
}

void FlightRecorder::on_live_data(const LiveDataEvent& event) {
  if (!takes_events()) return;
  record([&](flight::ChunkBuilder& chunk) {
    flight::encode_census(chunk, flight::TypeId::object_count_after_collection, event.census);
    verdict_ = {event.start,
                Clock::now(),
                event.census.total_bytes(),
                {event.survivors.begin(), event.survivors.end()}};
  });
}

void FlightRecorder::on_holders(const HoldersEvent& event) {
  if (!takes_events()) return;
  record([&](flight::ChunkBuilder& chunk) { flight::encode_holders(chunk, event); });
}

// A flush that is under way may have missed the latest events, so only the one after it counts.
void FlightRecorder::wait_for_file() {
  const std::uint64_t needed = flushes_begun_ + 1;
  wants_flush_ = true;
  changed_.notify();
  changed_.wait_until([&] { return flushes_done_ >= needed || !is_recording_; }, flush_interval);
}

void FlightRecorder::before_fork() {
  control_mutex_.lock();
  queue_mutex_.lock();
  tray_.mutex().lock();
}

void FlightRecorder::after_fork(bool in_child) {
  if (in_child) {
    end_recording();
    queue_.reset();
    std::construct_at(&survivors_);  // The parent's writer may have been changing it.
  }
  tray_.mutex().unlock();
  queue_mutex_.unlock();
  control_mutex_.unlock();
}

void FlightRecorder::run_writer(const RecordingPlan& plan) {
  try {
    write_until_stopped(plan);
  } catch (const std::exception& error) {
    warn(fmt::format("{}; recording has stopped", error.what()));
  }
  is_recording_ = false;
  has_begun_file_ = true;
  changed_.notify();
  survivors_ = {};
  const std::lock_guard lock{queue_mutex_};
  queue_.reset();
}

void FlightRecorder::write_until_stopped(const RecordingPlan& plan) {
  flush(/*even_if_idle=*/true);
  has_begun_file_ = true;
  changed_.notify();
  if (plan.delay) changed_.wait_until([this] { return !is_recording_; }, plan.delay);
  is_delayed_ = false;

  const Instant start = adapted_at_ = Clock::now();
  cpu_when_adapted_ = gc::process_time();
  const auto time_left = [&] {
    return plan.duration.value_or(Duration::max()) - (Clock::now() - start);
  };
  for (bool is_last = false; !is_last;) {
    changed_.wait_until([this] { return !is_recording_ || wants_flush_; },
                        std::min(flush_interval, time_left()));
    if (time_left() <= Duration{}) is_recording_ = false;
    is_last = !is_recording_;
    flush(/*even_if_idle=*/is_last);
  }
}

void FlightRecorder::flush(bool even_if_idle) {
  std::unique_lock lock{queue_mutex_};
  ++flushes_begun_;
  wants_flush_ = false;
  // Before the samples, so that it is never applied to fewer than were made before it.
  const std::optional<Verdict> verdict = std::exchange(verdict_, std::nullopt);
  lock.unlock();
  if_memory_allows([&] { record_samples(verdict); });
  lock.lock();
  const std::vector<std::string> chunks = queue_->take(even_if_idle);
  lock.unlock();
  for (const std::string& chunk : chunks) file_->append(chunk);
  flushes_done_ = flushes_begun_.load();
  changed_.notify();
}

void FlightRecorder::record_samples(const std::optional<Verdict>& verdict) {
  const SampleTray::Contents taken = tray_.take();
  const gc::ThreadTime before = gc::thread_time();
  for (const AllocationSample& sample : taken.samples) {
    const std::vector<const gc::Frame*> frames = gc::name_frames(sample.backtrace);
    record([&](flight::ChunkBuilder& chunk) { flight::encode_allocation(chunk, sample, frames); });
    survivors_.add(sample, frames);
  }
  adapt_sampling(taken.samples.size(), taken.cost + (gc::thread_time() - before).total());
  if (taken.lost != 0) {
    const std::lock_guard lock{queue_mutex_};
    queue_->count_lost(taken.lost);
  }
  if (!verdict) return;
  for (const flight::Survivor& survivor : survivors_.judge(verdict->start, verdict->living)) {
    record([&](flight::ChunkBuilder& chunk) {
      flight::encode_survivor(chunk, survivor, verdict->end, verdict->live_bytes);
    });
  }
}

void FlightRecorder::adapt_sampling(std::size_t samples, Duration cost) {
  if (samples == 0 || cost <= Duration{}) return;
  const Instant now = Clock::now();
  const Duration cpu = gc::process_time();
  const double cpus = Seconds{cpu - std::exchange(cpu_when_adapted_, cpu)} /
                      (now - std::exchange(adapted_at_, now));
  tray_.set_rate(affordable_samples_per_second(cpus, Seconds{cost} / samples));
}

}  // namespace tenure
