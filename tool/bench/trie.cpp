// Copying slots: persistent 32-way vectors of a million boxes each, updated by copying paths.
#include <tenure/tenure.hpp>

#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {
namespace trie {

constexpr int levels = 4;
constexpr int bits_per_level = 5;
constexpr int index_bits = levels * bits_per_level;
constexpr std::uint32_t width = 1 << bits_per_level;

struct Box {
  std::int64_t value;
};

// A node is a box at level 0, and a branch above it.
using Branch = Array<Ref<void>>;

void* filled(int level) {
  if (level == 0) return make<Box>(1);
  Branch* const branch = make_array<Ref<void>>(width);
  for (std::uint32_t i = 0; i < width; ++i) (*branch)[i] = filled(level - 1);
  return branch;
}

void* incremented(const void* node, int level, std::uint32_t index, std::int64_t& sum) {
  if (level == 0) {
    const std::int64_t value = static_cast<const Box*>(node)->value;
    sum += value;
    return make<Box>(value + 1);
  }
  const auto* const from = static_cast<const Branch*>(node);
  Branch* const to = make_array<Ref<void>>(width);
  copy_slots(to->data(), from->data(), width);
  const std::uint32_t at = (index >> bits_per_level * (level - 1)) % width;
  (*to)[at] = incremented((*from)[at].get(), level - 1, index, sum);
  return to;
}

}  // namespace trie
}  // namespace

Outcome run_trie(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t updates = 4'000'000 * scale;
  Random random;
  trie::Branch& roots = *make_array<Ref<void>>(scale);
  for (Ref<void>& root : roots) root = trie::filled(trie::levels);
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < updates; ++i) {
    const std::uint32_t index = random.below(scale << trie::index_bits);
    Ref<void>& root = roots[index >> trie::index_bits];
    root = trie::incremented(root.get(), trie::levels, index, sum);
    progress.count(i, updates);
  }
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
