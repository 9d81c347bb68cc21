/** The twin of tool/bench/map.cpp. */
final class Map {
  static final class Entry { Entry left, right; int key; long value; }

  static Entry entry(Entry left, Entry right, int key, long value) {
    Entry entry = new Entry();
    entry.left = left;
    entry.right = right;
    entry.key = key;
    entry.value = value;
    return entry;
  }

  static Entry put(Entry at, int key, long value) {
    if (at == null) return entry(null, null, key, value);
    if (key < at.key) return entry(put(at.left, key, value), at.right, at.key, at.value);
    if (key > at.key) return entry(at.left, put(at.right, key, value), at.key, at.value);
    return entry(at.left, at.right, key, at.value + value);
  }

  static long total(Entry at) {
    return at == null ? 0 : at.value * at.key + total(at.left) + total(at.right);
  }

  static long run() {
    Entry root = null;
    for (int i = 0; i < 3_000_000 * Yardstick.SCALE; i++)
      root = put(root, Random.below(500_000 * Yardstick.SCALE), i & 1023);
    return total(root);
  }
}
