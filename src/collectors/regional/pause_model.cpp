#include "collectors/regional/pause_model.hpp"

#include <algorithm>

#include "runtime/admission/heap_budget.hpp"

namespace tenure::gc {
namespace {

constexpr double fixed_units = 10'000;
constexpr double units_per_page = 40;
constexpr double units_per_slot = 2;
constexpr double units_per_copied_byte = 1.0 / 32;

// A program can turn at any moment from making garbage to building a structure of small objects.
// That pause may take this many times as long as others are meant to.
constexpr double most_units_per_byte = 1.0 / 24;
constexpr double worst_overrun = 1.6;

constexpr std::size_t least_nursery_bytes = 2 * MiB;
constexpr std::size_t least_slots = 64 * KiB;

double units_of(std::uint64_t objects, std::uint64_t copied_bytes, std::uint64_t slots,
                std::size_t pages) {
  return static_cast<double>(objects) + static_cast<double>(copied_bytes) * units_per_copied_byte +
         static_cast<double>(slots) * units_per_slot + static_cast<double>(pages) * units_per_page;
}

}  // namespace

double PauseModel::OldPage::units() const {
  return units_of(live_objects, live_bytes, incoming_slots, 1);
}

void PauseModel::learn(const Sample& sample) {
  const WorkCounts& work = sample.work;
  const std::uint64_t slots = saturating_subtract(work.remembered_slots, sample.roots.slots);
  const double units = units_of(work.traced_objects, work.copied_bytes, slots, sample.pages);
  const double root_units = units_of(0, 0, sample.roots.slots, 0);
  const double seconds_per_unit =
      Seconds{sample.pause - sample.roots.time}.count() / (units + root_units + fixed_units);
  root_times_ = {root_times_[1], sample.roots.time + Seconds{root_units * seconds_per_unit}};

  surviving_units_ = static_cast<double>(work.traced_objects) * sample.share_left_young;

  const bool is_mostly_slots = units_of(0, 0, slots, 0) > (units + fixed_units) / 2;
  if (is_mostly_slots) seconds_per_slot_.add(units_per_slot * seconds_per_unit);
  // A pause that came early says little of what a full nursery costs.
  const bool came_early = sample.nursery_bytes < least_nursery_bytes / 2;
  if (!(came_early && is_mostly_slots)) seconds_per_unit_.add(seconds_per_unit);
  if (came_early) return;
  const double young_units = std::max(units - sample.old_units, units_per_page);
  last_units_per_byte_ = young_units / static_cast<double>(sample.nursery_bytes);
  young_units_.add(young_units);
  nursery_bytes_.add(static_cast<double>(sample.nursery_bytes));
  largest_tried_ = std::max(largest_tried_, sample.nursery_bytes);
}

// Survivors and remembered slots saturate, so the work for each byte falls as the nursery grows.
// That is no scatter to leave a margin for, and small nurseries must not outweigh large ones.
double PauseModel::units_per_nursery_byte() const {
  return std::max(last_units_per_byte_, young_units_.mean() / nursery_bytes_.mean());
}

Seconds PauseModel::predict(std::size_t nursery_bytes, double old_units) const {
  const double young_units = static_cast<double>(nursery_bytes) * units_per_nursery_byte();
  return Seconds{(fixed_units + young_units + old_units) * seconds_per_unit_.high()};
}

// Roots cost the same in every pause, so ever shorter pauses would leave time for nothing else. The
// rest of a pause always gets as long as they take, although the goal may then be missed.
Seconds PauseModel::time_beside_roots(Seconds goal) const {
  return std::max(goal * aimed_share_of_goal - root_time(), root_time());
}

std::size_t PauseModel::slots_for(Seconds goal) const {
  const double slots = time_beside_roots(goal).count() / seconds_per_slot_.high();
  return static_cast<std::size_t>(std::clamp<double>(slots, least_slots, 1e15));
}

std::size_t PauseModel::nursery_for(Seconds goal) const {
  const double units = time_beside_roots(goal).count() / seconds_per_unit_.high() - fixed_units;
  double bytes = units / units_per_nursery_byte();
  // Where roots take so much, caution would only make them be read more often.
  if (time_beside_roots(goal) > root_time()) {
    bytes = std::min(bytes, (worst_overrun * units - surviving_units_) / most_units_per_byte);
  }
  // Survival can differ at a size that has not been seen.
  if (largest_tried_ != 0) bytes = std::min(bytes, 4.0 * static_cast<double>(largest_tried_));
  return static_cast<std::size_t>(std::clamp<double>(bytes, least_nursery_bytes, 1e15));
}

std::size_t PauseModel::old_pages_for(std::span<const OldPage> best_first, Seconds goal,
                                      std::size_t nursery_bytes, std::size_t room) const {
  std::size_t count = 0;
  double units = 0.0;
  for (const OldPage& page : best_first) {
    units += page.units();
    if (page.live_bytes > room) break;
    if (count != 0 && predict(nursery_bytes, units) > time_beside_roots(goal)) break;
    room -= page.live_bytes;
    ++count;
  }
  return count;
}

}  // namespace tenure::gc
