/** The twin of tool/bench/index.cpp. */
final class Index {
  static final int MAX_SIZE = 400_000 * Yardstick.SCALE;

  static final class Item {
    Item chain, older, newer;
    byte[] value;
    final int key;

    Item(int key) { this.key = key; }
  }

  static int bucketOf(Item[] buckets, int key) {
    return (int) (Integer.toUnsignedLong(key * 0x9E3779B1) * buckets.length >>> 32);
  }

  static Item find(Item[] buckets, int key) {
    Item item = buckets[bucketOf(buckets, key)];
    while (item != null && item.key != key) item = item.chain;
    return item;
  }

  static void add(Item[] buckets, Item item) {
    int bucket = bucketOf(buckets, item.key);
    item.chain = buckets[bucket];
    buckets[bucket] = item;
  }

  static void drop(Item[] buckets, Item item) {
    int bucket = bucketOf(buckets, item.key);
    Item before = buckets[bucket];
    if (before == item) {
      buckets[bucket] = item.chain;
    } else {
      while (before.chain != item) before = before.chain;
      before.chain = item.chain;
    }
    item.chain = null;
  }

  static Item[] doubled(Item[] buckets) {
    Item[] larger = new Item[2 * buckets.length];
    for (Item item : buckets) {
      while (item != null) {
        Item next = item.chain;
        add(larger, item);
        item = next;
      }
    }
    return larger;
  }

  static void linkAsNewest(Item ends, Item item) {
    Item newest = ends.older;
    item.older = newest;
    item.newer = ends;
    newest.newer = item;
    ends.older = item;
  }

  static void unlinkItem(Item item) {
    Item older = item.older;
    Item newer = item.newer;
    older.newer = newer;
    newer.older = older;
    item.older = null;
    item.newer = null;
  }

  static long run() {
    Item[] buckets = new Item[16];
    Item ends = new Item(0);
    ends.older = ends;
    ends.newer = ends;
    int size = 0;
    long sum = 0;
    for (int i = 0; i < 5_000_000 * Yardstick.SCALE; i++) {
      int key = i / 16 + Random.below(1 + Random.below(3 * MAX_SIZE));
      Item item = find(buckets, key);
      boolean isNew = item == null;
      if (isNew) {
        if (++size > buckets.length) buckets = doubled(buckets);
        item = new Item(key);
        add(buckets, item);
      } else {
        sum += item.value.length;
        unlinkItem(item);
      }
      if (isNew || i % 4 == 0) item.value = new byte[16 + Random.below(112)];
      linkAsNewest(ends, item);
      if (size > MAX_SIZE) {
        Item oldest = ends.newer;
        unlinkItem(oldest);
        drop(buckets, oldest);
        size--;
      }
    }
    return sum;
  }
}
