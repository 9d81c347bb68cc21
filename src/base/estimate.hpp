#pragma once

#include <cmath>

namespace tenure::gc {

/// A quantity learnt from samples, of which the recent ones weigh most.
class Estimate {
 public:
  /// `guess` stands until the first sample.
  explicit constexpr Estimate(double guess = 0.0) : mean_{guess} {}

  void add(double sample) {
    const double difference = samples_++ == 0 ? 0.0 : sample - mean_;
    mean_ = samples_ == 1 ? sample : mean_ + weight * difference;
    variance_ = (1.0 - weight) * (variance_ + weight * difference * difference);
  }

  [[nodiscard]] unsigned samples() const { return samples_; }
  [[nodiscard]] double mean() const { return mean_; }
  /// What the next sample is unlikely to pass.
  [[nodiscard]] double high() const { return mean_ + std::sqrt(variance_); }

 private:
  static constexpr double weight = 0.3;

  double mean_;
  double variance_ = 0.0;
  unsigned samples_ = 0;
};

}  // namespace tenure::gc
