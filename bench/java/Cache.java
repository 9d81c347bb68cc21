import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The twin of tool/bench/cache.cpp. */
final class Cache {
  static final class Cell { Cell next; long value; }

  static Cell cell(Cell next, long value) {
    Cell cell = new Cell();
    cell.next = next;
    cell.value = value;
    return cell;
  }

  static long serve(AtomicReferenceArray<Cell> table, long bits) {
    long sum = 0;
    for (int i = 0; i < 4_000_000 * Yardstick.SCALE; i++) {
      bits = Random.advance(bits);
      int slot = Random.reduce(bits, table.length());
      Cell copy = null;
      for (Cell cell = table.getAcquire(slot); cell != null; cell = cell.next) {
        copy = cell(copy, cell.value);
        sum += copy.value;
      }
      if (i % 4 == 0) table.setRelease(slot, copy);
    }
    return sum;
  }

  static long run() throws InterruptedException {
    AtomicReferenceArray<Cell> table = new AtomicReferenceArray<>(250_000 * Yardstick.SCALE);
    for (int slot = 0; slot < table.length(); slot++) {
      Cell list = null;
      for (int i = 0; i < 8; i++) list = cell(list, slot + i);
      table.setRelease(slot, list);
    }
    AtomicLong sum = new AtomicLong();
    Thread[] threads = new Thread[4];
    for (int i = 0; i < threads.length; i++) {
      long seed = Random.SEED * (i + 1);
      threads[i] = new Thread(() -> sum.addAndGet(serve(table, seed)));
      threads[i].start();
    }
    for (Thread thread : threads) thread.join();
    return sum.get();
  }
}
