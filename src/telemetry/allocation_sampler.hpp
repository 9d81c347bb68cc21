#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "base/units.hpp"

namespace tenure {

constexpr std::size_t fewest_samples_per_second = 20;
constexpr std::size_t most_samples_per_second = 1000;
/// Until their cost is known.
constexpr std::size_t first_samples_per_second = 500;

/// The rate at which samples take 0.3% of the CPU time of a process that keeps `cpus` busy.
[[nodiscard]] constexpr std::size_t affordable_samples_per_second(double cpus, Seconds each) {
  return static_cast<std::size_t>(std::clamp<double>(
      0.003 * cpus / each.count(), fewest_samples_per_second, most_samples_per_second));
}

/// Thins allocation events to a steady rate, which bounds both their cost and the file's growth.
///
/// Allocated bytes are laid end to end, with one mark in every stride. An event that covers a mark
/// is kept, and stands for a whole stride. Its chance is thus proportional to its bytes, and sums
/// of weights are unbiased for every type and size.
class AllocationSampler {
 public:
  /// It takes effect within a second. Needs the same lock as restart().
  void set_rate(std::size_t samples_per_second) { samples_per_second_ = samples_per_second; }

  /// Keeps every event until the rate is known.
  void restart(Instant now) {
    stride_.store(0, std::memory_order_relaxed);
    window_ = {now};
  }

  /// The bytes that this event stands for, or 0 to pass it over. Any thread may call it at any
  /// time.
  [[nodiscard]] std::size_t weigh(std::size_t bytes) {
    const std::size_t stride = stride_.load(std::memory_order_relaxed);
    if (bytes >= stride) return bytes;
    const std::size_t position = position_.fetch_add(bytes, std::memory_order_relaxed);
    return (marks_below(position + bytes, stride) - marks_below(position, stride)) * stride;
  }

  /// Learns the rate from the events that were kept. Needs the same lock as restart().
  void note_sample(std::size_t weight, Instant now) {
    window_.bytes += weight;
    const Seconds elapsed = std::max<Seconds>(now - window_.start, std::chrono::milliseconds{1});
    if (++window_.samples < samples_per_second_ && elapsed < Seconds{1}) return;
    const std::size_t stride = scale(window_.bytes / samples_per_second_, 1 / elapsed.count());
    stride_.store(stride, std::memory_order_relaxed);
    window_ = {now};
  }

 private:
  struct Window {
    Instant start;
    std::size_t samples = 0;
    std::size_t bytes = 0;
  };

  /// Each mark sits at a scattered place in its stride. Evenly spaced ones would fall into step
  /// with a program that repeats itself, and always pick the same allocation.
  static std::size_t marks_below(std::size_t position, std::size_t stride) {
    constexpr std::size_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::size_t whole_strides = position / stride;
    const std::size_t mark = whole_strides * golden_ratio % stride;
    return whole_strides + (mark < position % stride ? 1 : 0);
  }

  std::atomic<std::size_t> stride_{0};
  std::atomic<std::size_t> position_{0};
  std::size_t samples_per_second_ = most_samples_per_second;
  Window window_;
};

}  // namespace tenure
