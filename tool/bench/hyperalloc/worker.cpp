#include "bench/hyperalloc/worker.hpp"

#include <algorithm>

#include "bench/hyperalloc/budget.hpp"

namespace tenure::tool {
namespace {

constexpr std::uint32_t min_offer_interval = 2;
constexpr std::uint32_t max_offer_interval = 1U << 20;
constexpr Milliseconds credit_period{10};
constexpr Milliseconds sleep_time{1};

std::size_t mid_lived_items(const HyperAllocSettings& settings) {
  const std::int64_t twice_mean_size =
      std::int64_t{settings.min_object_bytes} + settings.max_object_bytes;
  return settings.mid_lived_mb * bytes_per_mb * 2 / twice_mean_size / settings.workers;
}

}  // namespace

Worker::Worker(const HyperAllocSettings& settings, Store& store, Random random)
    : settings_{settings},
      store_{store},
      random_{random},
      bytes_per_second_{settings.mb_per_second / settings.workers * bytes_per_mb},
      mid_lived_{mid_lived_items(settings)},
      offer_interval_{min_offer_interval} {}

void Worker::run(const Crew& crew, Clock::time_point start) {
  if (settings_.smoothness) {
    run_in_bursts(crew, start, *settings_.smoothness);
  } else {
    run_steadily(crew, start);
  }
}

void Worker::run_steadily(const Crew& crew, Clock::time_point start) {
  Budget budget{static_cast<double>(bytes_per_second_) * Seconds{credit_period}.count(),
                credit_period, Seconds{settings_.ramp_up_seconds}};
  for (Seconds now{}; should_go_on(crew, now); now = Clock::now() - start) {
    if (!budget.allows(now)) nap(sleep_time);
    const std::int64_t next_clock_reading = requested_bytes() + bytes_per_second_ / 10;
    while (budget.allows(now) && requested_bytes() < next_clock_reading) {
      Item* item = allocate(draw_size());
      budget.charge(item->real_bytes());
      // With no room for even one item, each is retired at once.
      if (mid_lived_.is_full()) {
        Item* oldest = mid_lived_.pop();
        retire(oldest != nullptr ? oldest : item);
      }
      if (!mid_lived_.is_full()) mid_lived_.push(item);
    }
  }
}

// As in the original, the queue's first filling lives for ever and later items are retired at once.
void Worker::run_in_bursts(const Crew& crew, Clock::time_point start, double smoothness) {
  if (bytes_per_second_ == 0) return;
  const double half_range = (settings_.max_object_bytes - settings_.min_object_bytes) / 2.0;
  const Seconds delay{smoothness * half_range / static_cast<double>(bytes_per_second_)};
  Bucket bucket{bytes_per_second_};
  Seconds debt{};
  for (Seconds now{}; should_go_on(crew, now); now = Clock::now() - start) {
    const std::uint32_t bytes = bucket.take(draw_size(), settings_.min_object_bytes, now);
    if (bytes == 0) {
      poll();
      continue;
    }
    Item* item = allocate(bytes);
    if (mid_lived_.is_full()) {
      retire(item);
    } else {
      mid_lived_.push(item);
    }
    debt += delay + (Clock::now() - start - now);
    if (debt > sleep_time) {
      nap(sleep_time);
      debt = {};
    }
  }
}

bool Worker::should_go_on(const Crew& crew, Seconds now) const {
  return now.count() < settings_.seconds && !crew.should_stop();
}

std::uint32_t Worker::draw_size() {
  return settings_.min_object_bytes +
         random_.below(settings_.max_object_bytes - settings_.min_object_bytes);
}

Item* Worker::allocate(std::uint32_t bytes) {
  Item* item = Item::of_size(bytes);
  requested_bytes_.store(requested_bytes() + bytes, std::memory_order_relaxed);
  return item;
}

void Worker::retire(Item* item) {
  if (++retired_since_offer_ < offer_interval_) return;
  retired_since_offer_ = 0;
  offer_interval_ = std::clamp(store_.offer(item) ? offer_interval_ / 2 : offer_interval_ * 2,
                               min_offer_interval, max_offer_interval);
}

}  // namespace tenure::tool
