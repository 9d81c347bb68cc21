/* The twin of tool/bench/ring.cpp. */
#include "yardstick.h"

typedef struct {
  uint32_t length;
  char bytes[];
} Message;

int64_t run_ring(void) {
  enum { slots = 200000 * SCALE };
  Message** ring = GC_MALLOC(slots * sizeof *ring);
  int64_t sum = 0;
  double last = now();
  for (int i = 0; i < 10000000 * SCALE; i++) {
    Message** slot = &ring[i % slots];
    if (*slot) sum += (*slot)->bytes[(*slot)->length - 1];
    uint32_t length = 64 + below(1921);
    Message* message = GC_MALLOC_ATOMIC(sizeof(Message) + length);
    message->length = length;
    memset(message->bytes, 0, length);
    message->bytes[length - 1] = i & 127;
    *slot = message;
    if (i % 64 == 0) {
      double t = now();
      if (t - last > worst_gap) worst_gap = t - last;
      last = t;
    }
  }
  return sum;
}
