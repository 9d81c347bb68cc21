/* The twin of tool/bench/graph.cpp. */
#include "yardstick.h"

typedef struct Vertex {
  struct Vertex *a, *b;
  int64_t* payload;
} Vertex;

static int64_t* payload(int64_t value) {
  int64_t* payload = GC_MALLOC_ATOMIC(sizeof value);
  *payload = value;
  return payload;
}

int64_t run_graph(void) {
  enum { n = 2000000 * SCALE };
  Vertex** all = GC_MALLOC(n * sizeof *all);
  for (int i = 0; i < n; i++) {
    all[i] = GC_NEW(Vertex);
    all[i]->payload = payload(i);
  }
  for (int i = 0; i < n; i++) {
    all[i]->a = all[below(n)];
    all[i]->b = all[below(n)];
  }
  int64_t sum = 0;
  for (int i = 0; i < 20000000 * SCALE; i++) {
    Vertex* vertex = all[below(n)];
    sum += *vertex->a->payload;
    vertex->payload = payload(i);
    if (i % 8 == 0) vertex->a = vertex->b->b;
  }
  return sum;
}
