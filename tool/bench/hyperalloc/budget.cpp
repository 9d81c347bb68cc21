#include "bench/hyperalloc/budget.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tenure::tool {

Budget::Budget(double bytes_per_period, Seconds period, Seconds ramp_up)
    : credit_{bytes_per_period},
      period_{period},
      ramp_up_{ramp_up},
      next_credit_{period},
      balance_{credit_at({})} {}

bool Budget::allows(Seconds now) {
  for (; next_credit_ <= now; next_credit_ += period_) {
    const double credit = credit_at(next_credit_);
    balance_ += credit;
    if (next_credit_ < ramp_up_) balance_ = std::min(balance_, credit);
  }
  return balance_ > 0;
}

void Budget::charge(std::int64_t bytes) {
  balance_ = std::max(balance_ - static_cast<double>(bytes), -credit_ / 10);
}

double Budget::credit_at(Seconds time) const {
  if (time >= ramp_up_) return credit_;
  return credit_ * (1 - std::cos(std::numbers::pi * (time / ramp_up_))) / 2;
}

std::uint32_t Bucket::take(std::uint32_t wanted, std::uint32_t least, Seconds now) {
  if (now - filled_at_ >= Seconds{1}) {
    level_ = capacity_;
    filled_at_ = now;
  }
  if (least > level_) return 0;
  const std::uint32_t taken = wanted <= level_ ? wanted : least;
  level_ -= taken;
  return taken;
}

}  // namespace tenure::tool
