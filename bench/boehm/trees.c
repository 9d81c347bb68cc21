/* The twin of tool/bench/trees.cpp. */
#include "yardstick.h"

typedef struct Tree {
  struct Tree *left, *right;
} Tree;

static Tree* build(int depth) {
  Tree* tree = GC_NEW(Tree);
  if (depth > 0) {
    tree->left = build(depth - 1);
    tree->right = build(depth - 1);
  }
  return tree;
}

static int64_t count(const Tree* tree) {
  return tree->left ? 1 + count(tree->left) + count(tree->right) : 1;
}

static int64_t churn(void) {
  int64_t sum = 0;
  for (int depth = 4; depth <= 20; depth += 4)
    for (int i = 0; i < SCALE << (24 - depth); i++) sum += count(build(depth));
  return sum;
}

static int64_t churn_beside(int kept_trees) {
  if (kept_trees == 0) return churn();
  Tree* kept = build(20);
  int64_t sum = churn_beside(kept_trees - 1);
  return sum + count(kept);
}

int64_t run_trees(void) { return churn_beside(2 * SCALE - 1); }
