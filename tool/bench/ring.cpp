// Mid-lived data: 10 million messages of 64 to 1,984 bytes pass through 200,000 slots.
#include <algorithm>
#include <tenure/tenure.hpp>

#include "bench/clock.hpp"
#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {

Outcome run_ring(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  using Message = Array<std::int8_t>;
  const std::uint32_t slots = 200'000 * scale;
  const std::uint32_t messages = 10'000'000 * scale;
  Random random;
  Array<Ref<Message>>& ring = *make_array<Ref<Message>>(slots);
  std::int64_t sum = 0;
  Clock::duration worst_gap{};
  Clock::time_point last = Clock::now();
  for (std::uint32_t i = 0; i < messages; ++i) {
    const std::uint32_t slot = i % slots;
    if (const Message* old = ring[slot]) sum += (*old)[old->size() - 1];
    Message* message = make_array<std::int8_t>(64 + random.below(1921));
    (*message)[message->size() - 1] = static_cast<std::int8_t>(i & 127);
    ring[slot] = message;
    if (i % 64 == 0) {
      const Clock::time_point now = Clock::now();
      worst_gap = std::max(worst_gap, now - last);
      last = now;
      progress.count(i, messages);
    }
  }
  return {{"checksum", sum}, {"worst_gap_ms", Milliseconds{worst_gap}.count(), Unit::milliseconds}};
}

}  // namespace tenure::tool
