#pragma once

#include <cstdint>

namespace tenure::tool {

/// A progress bar on standard error, if that is a terminal. It has no thread of its own, so one of
/// the workload's threads moves it.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Erases the bar.
  ~Progress();

  /// `share` runs from 0 to 1.
  void show(double share);

  /// The same, cheap enough for every turn of a hot loop.
  void count(std::uint32_t done, std::uint32_t total) {
    if (done % turns_per_update == 0) [[unlikely]] {
      show(static_cast<double>(done) / total);
    }
  }

 private:
  static constexpr std::uint32_t turns_per_update = 1U << 16;

  bool is_visible_;
  int shown_percent_ = -1;
};

}  // namespace tenure::tool
