/** Runs a workload of ../README.md on a JVM. Prints one JSON line. */
public final class Yardstick {
  // A constant to the compiler, as the sizes would be without it. Set it with -Dscale=N.
  static final int SCALE = Integer.getInteger("scale", 1);
  static long worstNanos = 0;

  public static void main(String[] args) throws InterruptedException {
    long start = System.nanoTime();
    long checksum = switch (args[0]) {
      case "trees" -> Trees.run();
      case "ring" -> Ring.run();
      case "graph" -> Graph.run();
      case "map" -> Map.run();
      case "cache" -> Cache.run();
      case "splay" -> Splay.run();
      case "trie" -> Trie.run();
      case "weak" -> Weak.run();
      case "script" -> Script.run();
      case "text" -> Text.run();
      case "index" -> Index.run();
      default -> throw new IllegalArgumentException("unknown workload " + args[0]);
    };
    double seconds = (System.nanoTime() - start) / 1e9;
    System.out.printf("{\"checksum\":%d,\"seconds\":%.3f,\"worst_gap_ms\":%.3f}%n",
        checksum, seconds, worstNanos / 1e6);
  }
}
