// Loads and locality: 3 million updates of a persistent search tree.
#include <tenure/tenure.hpp>

#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {

struct Entry {
  Ref<Entry> left;
  Ref<Entry> right;
  std::uint32_t key;
  std::int64_t value;
  static constexpr auto references = fields(&Entry::left, &Entry::right);
};

Entry* entry(Entry* left, Entry* right, std::uint32_t key, std::int64_t value) {
  return make<Entry>(left, right, key, value);
}

// Java evaluates arguments from left to right. The locals keep that order here.
Entry* put(const Entry* at, std::uint32_t key, std::int64_t value) {
  if (at == nullptr) return entry(nullptr, nullptr, key, value);
  Entry* left = at->left;
  if (key < at->key) {
    left = put(left, key, value);
    return entry(left, at->right, at->key, at->value);
  }
  if (key > at->key) {
    Entry* right = put(at->right, key, value);
    return entry(left, right, at->key, at->value);
  }
  return entry(left, at->right, key, at->value + value);
}

std::int64_t total(const Entry* at) {
  return at == nullptr ? 0 : at->value * at->key + total(at->left) + total(at->right);
}

}  // namespace

Outcome run_map(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t keys = 500'000 * scale;
  const std::uint32_t updates = 3'000'000 * scale;
  Random random;
  Entry* root = nullptr;
  for (std::uint32_t i = 0; i < updates; ++i) {
    root = put(root, random.below(keys), i & 1023);
    progress.count(i, updates);
  }
  return {{"checksum", total(root)}};
}

}  // namespace tenure::tool
