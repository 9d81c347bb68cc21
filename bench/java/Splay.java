/** The twin of tool/bench/splay.cpp. */
final class Splay {
  static final class Node {
    Node left, right;
    final Parcel parcel;
    final long key;

    Node(Parcel parcel, long key) {
      this.parcel = parcel;
      this.key = key;
    }
  }

  static Node splayTo(Node top, long key) {
    Node head = new Node(null, 0);
    Node lesser = head;
    Node greater = head;
    while (key != top.key) {
      if (key < top.key) {
        Node child = top.left;
        if (child != null && key < child.key) {
          top.left = child.right;
          child.right = top;
          top = child;
          child = top.left;
        }
        if (child == null) break;
        greater.left = top;
        greater = top;
        top = child;
      } else {
        Node child = top.right;
        if (child != null && key > child.key) {
          top.right = child.left;
          child.left = top;
          top = child;
          child = top.right;
        }
        if (child == null) break;
        lesser.right = top;
        lesser = top;
        top = child;
      }
    }
    lesser.right = top.left;
    greater.left = top.right;
    top.left = head.right;
    top.right = head.left;
    return top;
  }

  static Node insertAbove(Node root, long key) {
    Node added = new Node(Parcel.make(5), key);
    if (key > root.key) {
      added.left = root;
      added.right = root.right;
      root.right = null;
    } else {
      added.right = root;
      added.left = root.left;
      root.left = null;
    }
    return added;
  }

  static Node removeRoot(Node root) {
    Node left = root.left;
    Node right = root.right;
    if (left == null) return right;
    Node top = splayTo(left, root.key);
    top.right = right;
    return top;
  }

  static long run() {
    Node root = new Node(Parcel.make(5), -1);
    int size = 1;
    long sum = 0;
    for (int i = 0; i < 500_000 * Yardstick.SCALE; i++) {
      long key = Random.below(1 << 30);
      root = splayTo(root, key);
      if (root.key == key) continue;
      root = insertAbove(root, key);
      if (++size <= 16_000 * Yardstick.SCALE) continue;
      root = splayTo(root, Random.below(1 << 30));
      sum += root.key;
      root = removeRoot(root);
      size--;
    }
    return sum;
  }
}
