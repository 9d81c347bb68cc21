/** The twin of tool/bench/parcel.hpp. */
final class Parcel {
  final Parcel left, right;
  final byte[] text;

  Parcel(Parcel left, Parcel right, byte[] text) {
    this.left = left;
    this.right = right;
    this.text = text;
  }

  static Parcel make(int depth) {
    if (depth == 0) return new Parcel(null, null, new byte[40]);
    return new Parcel(make(depth - 1), make(depth - 1), null);
  }
}
