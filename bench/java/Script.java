/** The twin of tool/bench/script.cpp. */
final class Script {
  static long weigh(Parcel parcel) {
    return parcel.left == null ? parcel.text.length : 1 + weigh(parcel.left) + weigh(parcel.right);
  }

  static long run() {
    Parcel[] kept = new Parcel[512 * Yardstick.SCALE];
    long sum = 0;
    for (int i = 0; i < 4_000_000 * Yardstick.SCALE; i++) {
      Parcel parcel = Parcel.make(4);
      sum += weigh(parcel);
      if (i % 16 == 0) kept[Random.below(kept.length)] = parcel;
    }
    return sum;
  }
}
