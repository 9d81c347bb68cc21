#include "telemetry/flight/survivors.hpp"

#include <algorithm>
#include <utility>

#include "base/mix.hpp"

namespace tenure::flight {
namespace {

// `draw` differs between two draws that one sample may be in, so that they are independent.
double priority_of(const Survivor& sample, std::uint64_t draw) {
  const std::uint32_t random = mix(2 * static_cast<std::uint64_t>(sample.id) + draw);
  return sample.weight * 0x1p32 / (random + 1.0);
}

// Returns the highest priority that it has dropped.
double keep_best(std::vector<Survivor>& samples, std::size_t count, std::uint64_t draw) {
  const auto cut = samples.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(samples, cut, std::greater{},
                           [&](const Survivor& sample) { return priority_of(sample, draw); });
  const double threshold = priority_of(*cut, draw);
  samples.erase(cut, samples.end());
  return threshold;
}

constexpr std::uint64_t while_unjudged = 0;
constexpr std::uint64_t once_judged = 1;

}  // namespace

void Survivors::add(const AllocationSample& sample, std::span<const gc::Frame* const> frames) {
  if (sample.id == SampleId{}) return;
  const std::span innermost = frames.first(std::min(frames.size(), most_frames));
  Survivor survivor{sample.id,
                    sample.time,
                    sample.thread,
                    sample.type_name,
                    sample.bytes,
                    {innermost.begin(), innermost.end()},
                    frames.size() > most_frames,
                    static_cast<double>(sample.weight)};
  if (priority_of(survivor, while_unjudged) <= least_unjudged_priority_) return;
  unjudged_.push_back(std::move(survivor));
  if (unjudged_.size() < most_unjudged) return;
  least_unjudged_priority_ = keep_best(unjudged_, most_unjudged / 2, while_unjudged);
}

std::span<const Survivor> Survivors::judge(Instant start, std::span<const SampleId> living) {
  std::vector<Survivor> too_new;
  for (Survivor& sample : unjudged_) {
    sample.weight = std::max(sample.weight, least_unjudged_priority_);
    (sample.allocation_time < start ? judged_ : too_new).push_back(std::move(sample));
  }
  unjudged_ = std::move(too_new);
  least_unjudged_priority_ = 0;

  std::erase_if(judged_, [&](const Survivor& sample) {
    return !std::ranges::binary_search(living, sample.id);
  });
  if (judged_.size() > most_reported) keep_best(judged_, most_reported, once_judged);
  return judged_;
}

}  // namespace tenure::flight
