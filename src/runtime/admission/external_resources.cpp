#include "runtime/admission/external_resources.hpp"

#include <algorithm>
#include <utility>

#include "platform/threads.hpp"

namespace tenure::gc {
namespace {

// A sample takes about 10 µs, and a thread can touch some tens of MiB between two.
constexpr Duration between_memory_samples = std::chrono::milliseconds{3};
// Asking malloc gets one part in this many of the time.
constexpr int malloc_sampling_ratio = 200;
// It is asked this much ahead of its time to learn what a collection has released.
constexpr Duration malloc_sampling_advance = std::chrono::milliseconds{200};

constexpr std::size_t least_growth_bytes = 64 * MiB;
// Keeps the numbers of descriptors low enough for select().
constexpr std::size_t least_growth_descriptors = 512;

// Other threads may open any number while an owner is measured, and too high a figure costs time.
constexpr std::size_t most_descriptors_per_owner = 64;

std::size_t limit_on_memory(const Plan& plan) {
  const auto& limit = plan.environment.memory_limit;
  return limit ? limit->amount : SIZE_MAX;
}

}  // namespace

ExternalResources::ExternalResources(const Plan& plan, const PageHeap& heap)
    : heap_{heap}, memory_limit_{limit_on_memory(plan)} {
  pressures_[reported].note(in_bytes(0));
}

std::optional<Rung> ExternalResources::report(std::ptrdiff_t change) {
  const std::scoped_lock lock{mutex_};
  const auto bytes = static_cast<std::size_t>(change);
  reported_bytes_ = change > 0 ? reported_bytes_ + std::min(bytes, SIZE_MAX / 2 - reported_bytes_)
                               : saturating_subtract(reported_bytes_, -bytes);
  pressures_[reported].note(in_bytes(reported_bytes_));
  return change > 0 && pressures_[reported].calls_for_collection() ? decide() : std::nullopt;
}

std::size_t ExternalResources::reported_bytes() const {
  const std::scoped_lock lock{mutex_};
  return reported_bytes_;
}

void ExternalResources::note_owner(tenure_finalizer finalizer) {
  OwnerKinds::Kind& kind = kinds_.of(finalizer);
  if (const std::uint32_t each = kind.descriptors.load(std::memory_order_relaxed); each != 0) {
    owners_until_count_.fetch_sub(each, std::memory_order_relaxed);
    return;
  }
  has_owners_.store(true, std::memory_order_relaxed);
  unmeasured_.store(&kind, std::memory_order_relaxed);
  count_anew();
}

void ExternalResources::count_anew() {
  starts_over_.store(true, std::memory_order_relaxed);
  owners_until_count_.store(0, std::memory_order_relaxed);
}

std::optional<Rung> ExternalResources::sample() {
  if (owners_until_count_.load(std::memory_order_relaxed) <= 0) count_descriptors();
  if (coarse_time() >= next_memory_sample_.load(std::memory_order_relaxed)) {
    sample_memory();
    sample_descriptors();
  }
  const std::scoped_lock lock{mutex_};
  return decide();
}

void ExternalResources::note_outcome(bool have_all_run) {
  if (has_owners()) {
    next_malloc_sample_ -= malloc_sampling_advance;
    sample_memory();
    sample_descriptors();
  }
  if (!have_all_run) return;
  const std::scoped_lock lock{mutex_};
  std::ranges::for_each(pressures_, &Pressure::note_outcome);
}

std::optional<Rung> ExternalResources::decide() {
  if (std::ranges::none_of(pressures_, &Pressure::calls_for_collection)) return std::nullopt;
  // A measure that has stopped growing may show only what malloc keeps, so it has no say.
  const bool needs_old = std::ranges::any_of(pressures_, [](const Pressure& pressure) {
    return pressure.calls_for_collection() && pressure.blames_old_objects();
  });
  const Rung rung = needs_old ? Rung::old : Rung::young;
  if (pressures_[resident].calls_for_collection() || pressures_[mapped].calls_for_collection()) {
    asks_malloc_.store(true);
  }
  for (Pressure& pressure : pressures_) pressure.note_collection(rung);
  return rung;
}

void ExternalResources::sample_memory() {
  next_memory_sample_.store(coarse_time() + between_memory_samples, std::memory_order_relaxed);
  const std::optional<MemoryHeld> held = memory_held();
  if (!held || asks_malloc_.load()) sample_malloc();
  if (!held) return;
  note(resident, in_bytes(saturating_subtract(held->resident_bytes, heap_.committed_bytes())));
  // The least includes the heap's reservation, which would dwarf all else.
  least_mapped_bytes_ = std::min(least_mapped_bytes_, held->mapped_bytes);
  Pressure::Sample addresses = in_bytes(held->mapped_bytes - least_mapped_bytes_);
  addresses.least_growth *= 4;  // Each new thread maps a stack and an arena of malloc's, 72 MiB.
  note(mapped, addresses);
}

void ExternalResources::sample_malloc() {
  if (coarse_time() < next_malloc_sample_) return;
  const ThreadTime before = thread_time();
  note(malloced, in_bytes(malloc_bytes()));
  const ThreadTime cost = thread_time() - before;
  next_malloc_sample_ = coarse_time() + malloc_sampling_ratio * cost.total();
}

// Descriptors can run out within one tick of the clock, so owners set the pace of this count. One
// that opens several stands for as many. Its kind is measured when it is alone between two counts.
void ExternalResources::count_descriptors() {
  const DescriptorsHeld held = sample_descriptors();
  const std::size_t before = std::exchange(open_at_last_count_, held.open);
  const std::size_t opened = saturating_subtract(held.open, before);
  OwnerKinds::Kind* const kind = unmeasured_.exchange(nullptr, std::memory_order_relaxed);
  if (kind != nullptr && owners_between_counts_ == 1 && held.open >= before) {
    const std::size_t each = std::clamp<std::size_t>(opened, 1, most_descriptors_per_owner);
    kind->descriptors.store(static_cast<std::uint32_t>(each), std::memory_order_relaxed);
  }
  const std::size_t left = saturating_subtract(held.limit, held.open);
  owners_between_counts_ = starts_over_.exchange(false, std::memory_order_relaxed)
                               ? 1
                               : owners_between_counts(owners_between_counts_, opened, left);
  owners_until_count_.store(static_cast<std::ptrdiff_t>(owners_between_counts_),
                            std::memory_order_relaxed);
}

DescriptorsHeld ExternalResources::sample_descriptors() {
  const DescriptorsHeld held = descriptors_held();
  note(descriptors, {.amount = held.open,
                     .least_growth = std::min(least_growth_descriptors, held.limit / 4),
                     .limit = held.limit,
                     .time = coarse_time()});
  return held;
}

void ExternalResources::note(Measure measure, const Pressure::Sample& sample) {
  const std::scoped_lock lock{mutex_};
  pressures_[measure].note(sample);
}

Pressure::Sample ExternalResources::in_bytes(std::size_t amount) const {
  return {.amount = amount,
          .least_growth = std::min(least_growth_bytes, memory_limit_ / 16),
          .least_old_growth = heap_.old_bytes() / 2,
          .time = coarse_time()};
}

}  // namespace tenure::gc
