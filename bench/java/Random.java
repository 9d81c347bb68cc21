/** The twin of tool/bench/random.hpp. */
final class Random {
  static final long SEED = 0x9E3779B97F4A7C15L;
  static long state = SEED;

  static long advance(long bits) {
    bits ^= bits << 13;
    bits ^= bits >>> 7;
    return bits ^ bits << 17;
  }

  static int reduce(long bits, int bound) {
    return (int) (((bits >>> 32) * bound) >>> 32);
  }

  static int below(int bound) {
    state = advance(state);
    return reduce(state, bound);
  }
}
