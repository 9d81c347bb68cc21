/** Makes enough garbage for a few collections of each generation in a small heap. */
public class Churn {
  public static void main(String[] arguments) {
    Object[] live = new Object[4000];
    for (int i = 1; i <= 200_000; i++) {
      live[i % live.length] = new byte[1000];
      if (i % 80_000 == 0) System.gc();
    }
  }
}
