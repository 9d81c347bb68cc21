/** The twin of tool/bench/graph.cpp. */
final class Graph {
  static final class Payload { long value; }
  static final class Vertex { Vertex a, b; Payload payload; }

  static Payload payload(long value) {
    Payload payload = new Payload();
    payload.value = value;
    return payload;
  }

  static long run() {
    int n = 2_000_000 * Yardstick.SCALE;
    Vertex[] all = new Vertex[n];
    for (int i = 0; i < n; i++) {
      all[i] = new Vertex();
      all[i].payload = payload(i);
    }
    for (int i = 0; i < n; i++) {
      all[i].a = all[Random.below(n)];
      all[i].b = all[Random.below(n)];
    }
    long sum = 0;
    for (int i = 0; i < 20_000_000 * Yardstick.SCALE; i++) {
      Vertex vertex = all[Random.below(n)];
      sum += vertex.a.payload.value;
      vertex.payload = payload(i);
      if (i % 8 == 0) vertex.a = vertex.b.b;
    }
    return sum;
  }
}
