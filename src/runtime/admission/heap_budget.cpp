#include "runtime/admission/heap_budget.hpp"

#include <algorithm>
#include <cmath>

namespace tenure::gc {
namespace {

// The most that the heap may take for each live byte, and besides. Data with slots is dearer to
// trace, so room saves more time there.
constexpr double bytes_per_live_byte = 2.35;
constexpr double more_per_byte_with_slots = 1.3;
constexpr std::size_t base_room_bytes = 24 * MiB;
// Each thread needs an area, and makes every collection dearer, since it is stopped and read.
constexpr std::size_t room_per_thread = 256 * KiB;

// A byte of room is worth having if it saves the program this share of its time: 1% for 320 MiB.
constexpr double time_share_per_byte = 1.0 / (32 * GiB);

// Memory that goes back to the system costs page faults to get again, so room falls in steps.
constexpr double slowest_fall = 0.875;

// Every old collection costs about as much as tracing this, however little is alive.
constexpr std::size_t least_traced_bytes = 4 * MiB;

constexpr std::size_t most_capacities_between_checks = 32;

constexpr unsigned most_young_skipped = 6;

double as_double(std::size_t bytes) { return static_cast<double>(bytes); }

}  // namespace

// A heap that copies nothing needs no room for copies.
double HeapBudget::generosity() const {
  if (terms_.favours_throughput) return 2.0;
  if (terms_.old_style == OldStyle::only) return 0.7;
  return terms_.old_style == OldStyle::alone ? 1.5 : 1.0;
}

std::size_t HeapBudget::base_room() const {
  return scale(base_room_bytes, terms_.old_style == OldStyle::alone && !terms_.favours_throughput
                                    ? 1.0
                                    : generosity());
}

std::size_t HeapBudget::worthwhile_bytes(LiveData live) const {
  return scale(live.bytes, generosity() * bytes_per_live_byte) +
         scale(live.bytes_with_slots, generosity() * more_per_byte_with_slots);
}

// Pins and objects that never move can keep far more pages than they fill, and the program needs
// room beside those too.
std::size_t HeapBudget::most_room() const {
  return base_room() + last_young_.threads * room_per_thread +
         std::max(kept_bytes_ / 4, saturating_subtract(peak_worthwhile_bytes_, kept_bytes_));
}

// The square-root rule of Kirisame, Shenoy and Panchekha. Collections that each cost c, in a
// program that fills room at rate g, take g * c / room of its time. That and the price of the room
// have their least sum where the room is the root of g * c over the price of a byte.
std::size_t HeapBudget::balanced_room() const {
  const double interval = interval_seconds_.mean();
  const double running = std::max({interval - young_seconds_.mean(), interval / 4, 1e-6});
  const double load = (allocated_bytes_.mean() * young_seconds_.mean() +
                       promoted_bytes_.mean() * old_price_seconds(0)) /
                      running;
  const double room = generosity() * std::sqrt(load / time_share_per_byte);
  return std::max(static_cast<std::size_t>(std::min(room, as_double(most_room()))),
                  kept_bytes_ / 4 + least_traced_bytes);
}

std::size_t HeapBudget::capacity() const {
  return std::min(own_capacity() + loan_, terms_.max_bytes);
}

std::size_t HeapBudget::loan_needed(const Moment& now) const {
  return saturating_subtract(now.used_bytes + own_capacity() / 8, own_capacity());
}

bool HeapBudget::lend(const Moment& now) {
  const std::size_t needed = loan_needed(now);
  if (needed == 0 || needed > own_capacity() / 2 || own_capacity() + needed > terms_.max_bytes)
    return false;
  loan_ = needed;
  return true;
}

std::size_t HeapBudget::own_capacity() const {
  const std::size_t wanted = kept_bytes_ + room_ + 2 * terms_.nursery_bytes.value_or(0);
  return std::min(std::max(wanted, terms_.min_bytes), terms_.max_bytes);
}

// For the kind of collection that comes each time that the room is full.
void HeapBudget::note_pace(Seconds cost, const Moment& now) {
  interval_seconds_.add((now.age - last_young_.age).count());
  young_seconds_.add(cost.count());
  allocated_bytes_.add(as_double(now.allocated_bytes - last_young_.allocated_bytes));
}

void HeapBudget::after_young(const YoungOutcome& outcome, const Moment& now) {
  note_pace(outcome.cost, now);
  const std::size_t allocated = now.allocated_bytes - last_young_.allocated_bytes;
  // A collection that came early says little of what a full nursery leaves.
  if (allocated >= capacity() / 32) {
    retained_share_.add(share(saturating_subtract(allocated, outcome.freed_bytes), allocated));
    compare_with_full(outcome);
  }
  promoted_bytes_.add(as_double(outcome.promoted_bytes));
  last_young_ = now;

  const std::size_t room = saturating_subtract(capacity(), kept_bytes_);
  rent_seconds_ += outcome.cost.count() * std::min(1.0, share(growth(now), room));
  room_ = std::max(balanced_room(), scale(room_, slowest_fall));
  loan_ = std::min(loan_, loan_needed(now));
}

// Where much survives, a young collection can cost more for each byte that it frees than a full one
// would. Full ones then take its place, for longer each time that a young one loses again.
void HeapBudget::compare_with_full(const YoungOutcome& outcome) {
  if (terms_.nursery_bytes || kept_bytes_ == 0) return;
  const double gain = share(outcome.freed_bytes, saturating_subtract(capacity(), kept_bytes_));
  // A full one traces the same survivors, so it can win only by freeing much more.
  const bool has_lost = gain < 0.5 && outcome.cost.count() > 2 * old_price_seconds(0) * gain;
  young_skipped_last_ = has_lost ? std::min(2 * young_skipped_last_ + 1, most_young_skipped) : 0;
  young_to_skip_ = young_skipped_last_;
}

// The last old collection stands for a full one. If it was a marking, its workers did about as much
// in all as a pause does on each CPU.
bool HeapBudget::full_is_cheaper() const {
  const std::size_t room = saturating_subtract(capacity(), kept_bytes_);
  return young_to_skip_ != 0 &&
         old_price_seconds(seems_to_grow_ ? 2 * room : room / 2) <= terms_.longest_pause.count();
}

void HeapBudget::after_old(const OldOutcome& outcome, const Moment& now) {
  if (terms_.old_style == OldStyle::only) note_pace(outcome.cost, now);
  const double traced_bytes = as_double(outcome.kept_bytes + least_traced_bytes);
  old_seconds_per_byte_ = outcome.cost.count() / traced_bytes;
  if (outcome.beside_program > Seconds{}) {
    old_duration_per_byte_.add(outcome.beside_program.count() / traced_bytes);
  }
  // It stood in for a young one.
  if (outcome.beside_program == Seconds{} || terms_.old_style == OldStyle::alone) {
    if (young_to_skip_ != 0) --young_to_skip_;
    retained_share_ = Estimate{};  // Only a young collection can tell whether it still holds.
    last_young_ = now;
  }
  rent_seconds_ = 0.0;
  allocated_at_old_ = now.allocated_bytes;

  std::size_t worthwhile = worthwhile_bytes(outcome.live);
  seems_to_grow_ =
      worthwhile > peak_worthwhile_bytes_ + (peak_worthwhile_bytes_ + base_room_bytes) / 4;
  if (!outcome.is_exact) worthwhile = std::min(worthwhile, peak_worthwhile_bytes_);
  const bool is_steady = worthwhile < latest_worthwhile_bytes_ + latest_worthwhile_bytes_ / 4 &&
                         latest_worthwhile_bytes_ < worthwhile + worthwhile / 4;
  capacities_between_checks_ =
      is_steady ? std::min(2 * capacities_between_checks_, most_capacities_between_checks) : 2;
  latest_worthwhile_bytes_ = worthwhile;
  // A program that works in phases will want its last peak again.
  peak_worthwhile_bytes_ = std::max(
      worthwhile, std::min(scale(peak_worthwhile_bytes_, 0.75), 8 * worthwhile + base_room_bytes));

  const std::size_t before = kept_bytes_ + room_;
  kept_bytes_ = outcome.kept_bytes;
  room_ =
      std::max(balanced_room(), std::min(saturating_subtract(before, kept_bytes_), most_room()));
  loan_ = std::min(loan_, loan_needed(now));
}

void HeapBudget::forget_peak() {
  loan_ = 0;
  peak_worthwhile_bytes_ = latest_worthwhile_bytes_;
  room_ = std::min(room_, most_room());
}

std::size_t HeapBudget::nursery_within(std::size_t free_bytes, CopyForecast copies) const {
  if (full_is_cheaper()) return free_bytes;
  constexpr double margin = 1.25;
  const std::size_t rest = saturating_subtract(free_bytes, scale(copies.aged_bytes, margin));
  std::size_t fitting = scale(rest, 1.0 / (1.0 + margin * copies.share_of_new));
  if (terms_.old_style == OldStyle::beside_young) {
    // A marking can begin only in a pause, and the program needs room until it ends.
    fitting = std::min(fitting, scale(free_bytes, 1.0 / std::max(2 * retained_share_.mean(), 1.0)));
  }
  return std::min(std::max(fitting, free_bytes / 2), terms_.nursery_bytes.value_or(SIZE_MAX));
}

// What has been promoted takes room from the nursery, and so makes young collections more frequent.
// That is rent. An old collection is the purchase, made once the rent has added up to its price, or
// else while there is still room for it.
bool HeapBudget::old_is_due(const Moment& now) const {
  if (rent_seconds_ > old_price_seconds(growth(now))) return true;
  if (may_hide_a_drop(now)) return true;
  const std::size_t used_bytes = used_after_young(now);
  const std::size_t free_bytes = saturating_subtract(capacity(), used_bytes);
  // With little growth, it would only find what the last one found.
  if (saturating_subtract(used_bytes, kept_bytes_) <= free_bytes / 8) return false;
  const std::size_t least_nursery =
      std::min(capacity() / 8, saturating_subtract(capacity(), kept_bytes_) / 2);
  return free_bytes <= least_nursery + needed_during_old(now);
}

std::size_t HeapBudget::growth(const Moment& now) const {
  return saturating_subtract(now.old_bytes, kept_bytes_);
}

// What a young collection that began now would leave. Young survivors count only where measuring
// them could gain room.
std::size_t HeapBudget::used_after_young(const Moment& now) const {
  if (terms_.old_style == OldStyle::alone || capacity() == terms_.max_bytes) return now.old_bytes;
  const std::size_t nursery = now.allocated_bytes - last_young_.allocated_bytes;
  const std::size_t freed = scale(nursery, 1.0 - retained_share_.mean());
  return std::max(now.old_bytes, saturating_subtract(now.used_bytes, freed));
}

// Half of the growth is taken to be alive.
double HeapBudget::old_price_seconds(std::size_t growth) const {
  return old_seconds_per_byte_ * as_double(kept_bytes_ + growth / 2 + least_traced_bytes);
}

std::size_t HeapBudget::needed_during_old(const Moment& now) const {
  const double seconds =
      old_duration_per_byte_.high() * as_double(kept_bytes_ + growth(now) / 2 + least_traced_bytes);
  const double intervals = seconds / std::max(interval_seconds_.mean(), 1e-6);
  const auto at_most = [](double bytes, std::size_t most) {
    return static_cast<std::size_t>(std::min(bytes, as_double(most)));
  };
  switch (terms_.old_style) {
    case OldStyle::only:
    case OldStyle::paused: return 0;
    // The first pause to gain from it comes after its end.
    case OldStyle::beside_young:
      return at_most(intervals * promoted_bytes_.mean() +
                         allocated_bytes_.mean() * retained_share_.mean(),
                     capacity()) +
             capacity() / 16;
    case OldStyle::alone: return at_most(3.0 * intervals * allocated_bytes_.mean(), growth(now));
  }
  return 0;
}

// Old data can die with nothing being promoted. Only an old collection finds that out, so there is
// one now and then, and ever more rarely while they find no change.
bool HeapBudget::may_hide_a_drop(const Moment& now) const {
  const bool has_much_to_lose =
      std::max(now.old_bytes, peak_worthwhile_bytes_) > base_room_bytes / 2;
  return has_much_to_lose && capacity() > terms_.min_bytes &&
         now.allocated_bytes - allocated_at_old_ > capacities_between_checks_ * capacity();
}

}  // namespace tenure::gc
