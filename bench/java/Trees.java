/** The twin of tool/bench/trees.cpp. */
final class Trees {
  static final class Tree { Tree left, right; }

  static Tree build(int depth) {
    Tree tree = new Tree();
    if (depth > 0) {
      tree.left = build(depth - 1);
      tree.right = build(depth - 1);
    }
    return tree;
  }

  static long count(Tree tree) {
    return tree.left == null ? 1 : 1 + count(tree.left) + count(tree.right);
  }

  static long churn() {
    long sum = 0;
    for (int depth = 4; depth <= 20; depth += 4)
      for (int i = 0; i < Yardstick.SCALE << (24 - depth); i++) sum += count(build(depth));
    return sum;
  }

  static long churnBeside(int keptTrees) {
    if (keptTrees == 0) return churn();
    Tree kept = build(20);
    return churnBeside(keptTrees - 1) + count(kept);
  }

  static long run() {
    return churnBeside(2 * Yardstick.SCALE - 1);
  }
}
