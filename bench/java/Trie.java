/** The twin of tool/bench/trie.cpp. */
final class Trie {
  record Box(long value) {}

  static long sum = 0;

  static Object filled(int level) {
    if (level == 0) return new Box(1);
    Object[] branch = new Object[32];
    for (int i = 0; i < 32; i++) branch[i] = filled(level - 1);
    return branch;
  }

  static Object incremented(Object node, int level, int index) {
    if (level == 0) {
      long value = ((Box) node).value;
      sum += value;
      return new Box(value + 1);
    }
    Object[] from = (Object[]) node, to = from.clone();
    int at = index >> 5 * (level - 1) & 31;
    to[at] = incremented(from[at], level - 1, index);
    return to;
  }

  static long run() {
    Object[] roots = new Object[Yardstick.SCALE];
    for (int i = 0; i < roots.length; i++) roots[i] = filled(4);
    for (int i = 0; i < 4_000_000 * Yardstick.SCALE; i++) {
      int index = Random.below(Yardstick.SCALE << 20);
      roots[index >> 20] = incremented(roots[index >> 20], 4, index);
    }
    return sum;
  }
}
