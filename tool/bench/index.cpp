// Old data that is relinked and dies piecemeal: a growing hash table with least-recent eviction.
#include <tenure/tenure.hpp>

#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {
namespace lru {

struct Item {
  Ref<Item> chain;
  Ref<Item> older;
  Ref<Item> newer;
  Ref<Array<char>> value;
  std::uint32_t key;
  static constexpr auto references = fields(&Item::chain, &Item::older, &Item::newer, &Item::value);
};

using Buckets = Array<Ref<Item>>;

Item* make_item(std::uint32_t key) { return make<Item>(nullptr, nullptr, nullptr, nullptr, key); }

Ref<Item>& bucket_of(Buckets& buckets, std::uint32_t key) {
  const std::uint32_t hash = key * 0x9E3779B1U;
  return buckets[hash * buckets.size() >> 32];
}

Item* find(Buckets& buckets, std::uint32_t key) {
  Item* item = bucket_of(buckets, key);
  while (item != nullptr && item->key != key) item = item->chain;
  return item;
}

void add(Buckets& buckets, Item* item) {
  Ref<Item>& bucket = bucket_of(buckets, item->key);
  item->chain = bucket;
  bucket = item;
}

void drop(Buckets& buckets, Item* item) {
  Ref<Item>* link = &bucket_of(buckets, item->key);
  for (Item* at = *link; at != item; at = *link) link = &at->chain;
  *link = item->chain;
  item->chain = nullptr;
}

Buckets* doubled(const Buckets& buckets) {
  Buckets* const larger = make_array<Ref<Item>>(2 * buckets.size());
  for (Item* item : buckets) {
    while (item != nullptr) {
      Item* const next = item->chain;
      add(*larger, item);
      item = next;
    }
  }
  return larger;
}

// The items form a ring by age, in which `ends` comes after the newest and before the oldest.
void link_as_newest(Item* ends, Item* item) {
  Item* const newest = ends->older;
  item->older = newest;
  item->newer = ends;
  newest->newer = item;
  ends->older = item;
}

void unlink_item(Item* item) {
  Item* const older = item->older;
  Item* const newer = item->newer;
  older->newer = newer;
  newer->older = older;
  item->older = nullptr;
  item->newer = nullptr;
}

}  // namespace lru
}  // namespace

Outcome run_index(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t max_size = 400'000 * scale;
  const std::uint32_t requests = 5'000'000 * scale;
  Random random;
  lru::Buckets* buckets = make_array<Ref<lru::Item>>(16);
  lru::Item* const ends = lru::make_item(0);
  ends->older = ends;
  ends->newer = ends;
  std::uint32_t size = 0;
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < requests; ++i) {
    // Low keys are popular, and the range drifts upwards.
    const std::uint32_t key = i / 16 + random.below(1 + random.below(3 * max_size));
    lru::Item* item = lru::find(*buckets, key);
    const bool is_new = item == nullptr;
    if (is_new) {
      if (++size > buckets->size()) buckets = lru::doubled(*buckets);
      item = lru::make_item(key);
      lru::add(*buckets, item);
    } else {
      sum += static_cast<std::int64_t>(item->value->size());
      lru::unlink_item(item);
    }
    if (is_new || i % 4 == 0) item->value = make_array<char>(16 + random.below(112));
    lru::link_as_newest(ends, item);
    if (size > max_size) {
      lru::Item* const oldest = ends->newer;
      lru::unlink_item(oldest);
      lru::drop(*buckets, oldest);
      --size;
    }
    progress.count(i, requests);
  }
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
