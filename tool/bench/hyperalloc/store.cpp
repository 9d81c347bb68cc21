#include "bench/hyperalloc/store.hpp"

#include <mutex>

#include "bench/hyperalloc/budget.hpp"
#include "bench/hyperalloc/groups.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t offer_slots = 512;
constexpr std::chrono::microseconds offer_patience{5};

}  // namespace

Store::Store(const HyperAllocSettings& settings)
    : settings_{settings},
      target_bytes_{settings.long_lived_mb * bytes_per_mb},
      offers_{offer_slots} {}

bool Store::offer(Item* item) {
  if (accounted_bytes_ >= target_bytes_) return false;
  const Clock::time_point deadline = Clock::now() + offer_patience;
  while (!try_hand_over(item)) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

void Store::run(const Crew& crew, Clock::time_point start) {
  // A budget of one byte allows one object.
  const std::int64_t pruned_bytes =
      settings_.prune_ratio == 0 ? 1 : target_bytes_ / settings_.prune_ratio;
  Budget pruning{static_cast<double>(pruned_bytes), std::chrono::minutes{1}};
  Groups groups{Random{static_cast<std::uint64_t>(settings_.workers)}};
  while (!crew.should_stop()) {
    const bool is_filling = accounted_bytes_ * 100 < target_bytes_ * 99 || groups.empty();
    Item* item = is_filling || pruning.allows(Clock::now() - start) ? take_offer() : nullptr;
    if (item == nullptr) {
      nap(Milliseconds{2});
    } else if (is_filling) {
      groups.append(item);
    } else {
      pruning.charge(item->real_bytes());
      accounted_bytes_ -= groups.replace(item, settings_.reshuffle_ratio)->real_bytes();
    }
  }
}

bool Store::try_hand_over(Item* item) {
  const std::scoped_lock lock{offers_mutex_};
  if (offers_.is_full()) return false;
  offers_.push(item);
  accounted_bytes_ += item->real_bytes();
  return true;
}

Item* Store::take_offer() {
  const std::scoped_lock lock{offers_mutex_};
  return offers_.pop();
}

}  // namespace tenure::tool
