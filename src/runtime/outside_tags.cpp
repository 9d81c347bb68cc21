#include "runtime/outside_tags.hpp"

namespace tenure::gc {

OutsideTags::Masks* OutsideTags::Shard::find(Address span) const {
  if (spans == nullptr) return nullptr;
  const auto found = spans->find(span);
  return found != spans->end() ? &found->second : nullptr;
}

void OutsideTags::add(Address container, tenure_detail_shape shape) {
  if (!reserve::is_ample()) return;
  if (!was_used()) was_used_.store(true, std::memory_order_relaxed);
  for_each_span(Range::sized(container, word_bytes), [&](Address span, std::uint64_t bit) {
    Shard& shard = shards_[shard_index(span)];
    const std::scoped_lock lock{shard.mutex};
    if (shard.spans == nullptr) shard.spans = new Spans;
    (*shard.spans)[span][shape] |= bit;
  });
}

void OutsideTags::remove(Range words) {
  if (!was_used()) return;
  for_each_span(words, [&](Address span, std::uint64_t bits) {
    Shard& shard = shards_[shard_index(span)];
    const std::scoped_lock lock{shard.mutex};
    Masks* const masks = shard.find(span);
    if (masks == nullptr) return;
    for (std::uint64_t& mask : *masks) mask &= ~bits;
    if (*masks == Masks{}) shard.spans->erase(span);
  });
}

void OutsideTags::lock() {
  for (Shard& shard : shards_) shard.mutex.lock();
}

void OutsideTags::unlock() {
  for (Shard& shard : shards_) shard.mutex.unlock();
}

}  // namespace tenure::gc
