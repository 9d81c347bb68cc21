/** The twin of tool/bench/ring.cpp. */
final class Ring {
  static long run() {
    byte[][] ring = new byte[200_000 * Yardstick.SCALE][];
    long sum = 0, last = System.nanoTime();
    for (int i = 0; i < 10_000_000 * Yardstick.SCALE; i++) {
      int slot = i % ring.length;
      if (ring[slot] != null) sum += ring[slot][ring[slot].length - 1];
      byte[] message = new byte[64 + Random.below(1921)];
      message[message.length - 1] = (byte) (i & 127);
      ring[slot] = message;
      if (i % 64 == 0) {
        long now = System.nanoTime();
        Yardstick.worstNanos = Math.max(Yardstick.worstNanos, now - last);
        last = now;
      }
    }
    return sum;
  }
}
