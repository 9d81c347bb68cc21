import java.lang.ref.WeakReference;

/** The twin of tool/bench/weak.cpp. */
final class Weak {
  static long run() {
    Object[] table = new Object[200_000 * Yardstick.SCALE];
    long sum = 0;
    int slot = 0;
    for (int i = 0; i < 3_000_000 * Yardstick.SCALE; i++) {
      Parcel parcel = Parcel.make(3);
      WeakReference<Parcel> reference = new WeakReference<>(parcel);
      table[slot] = reference;
      if (++slot == table.length) slot = 0;
      if (reference.get() == parcel) sum++;
    }
    return sum;
  }
}
