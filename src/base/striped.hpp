#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace tenure::gc {

constexpr unsigned stripe_count = 64;

/// Threads are dealt the stripes in turn, so few share one.
[[nodiscard]] inline unsigned own_stripe() {
  static constinit std::atomic<unsigned> dealt{0};
  static constinit thread_local unsigned own = stripe_count;
  if (own == stripe_count) own = dealt.fetch_add(1, std::memory_order_relaxed) % stripe_count;
  return own;
}

/// Stands in for one `T` that all threads would contend for. A `T` still needs a lock or atomics,
/// but those stay in the cache of one CPU.
template <class T>
class Striped {
 public:
  [[nodiscard]] T& own() { return stripes_[own_stripe()]; }

  [[nodiscard]] auto begin() { return stripes_.begin(); }
  [[nodiscard]] auto end() { return stripes_.end(); }
  [[nodiscard]] auto begin() const { return stripes_.begin(); }
  [[nodiscard]] auto end() const { return stripes_.end(); }

 private:
  struct alignas(64) Stripe : T {};

  std::array<Stripe, stripe_count> stripes_{};
};

}  // namespace tenure::gc
