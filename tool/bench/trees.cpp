// Allocation: binary trees of depth 4 to 20, beside one that lives on.
#include <tenure/tenure.hpp>

#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {

constexpr int max_depth = 20;
constexpr int depth_step = 4;

struct Tree {
  Ref<Tree> left;
  Ref<Tree> right;
  static constexpr auto references = fields(&Tree::left, &Tree::right);
};

Tree* build(int depth) {
  Tree* tree = make<Tree>();
  if (depth > 0) {
    tree->left = build(depth - 1);
    tree->right = build(depth - 1);
  }
  return tree;
}

std::int64_t count(const Tree* tree) {
  const Tree* left = tree->left;
  return left == nullptr ? 1 : 1 + count(left) + count(tree->right);
}

std::int64_t churn(std::uint32_t scale, Progress& progress) {
  std::int64_t sum = 0;
  for (int depth = depth_step; depth <= max_depth; depth += depth_step) {
    progress.show(static_cast<double>(depth - depth_step) / max_depth);
    for (std::uint32_t i = 0; i < scale << (24 - depth); ++i) sum += count(build(depth));
  }
  return sum;
}

std::int64_t churn_beside(std::uint32_t kept_trees, std::uint32_t scale, Progress& progress) {
  if (kept_trees == 0) return churn(scale, progress);
  const Tree* kept = build(max_depth);
  const std::int64_t sum = churn_beside(kept_trees - 1, scale, progress);
  return sum + count(kept);
}

}  // namespace

Outcome run_trees(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  // With the tree being built, twice `scale` of the deepest trees are alive at the peak.
  return {{"checksum", churn_beside(2 * scale - 1, scale, progress)}};
}

}  // namespace tenure::tool
