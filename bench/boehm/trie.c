/* The twin of tool/bench/trie.cpp. */
#include "yardstick.h"

enum { width = 32 };

static int64_t* box(int64_t value) {
  int64_t* box = GC_MALLOC_ATOMIC(sizeof value);
  *box = value;
  return box;
}

static void* filled(int level) {
  if (level == 0) return box(1);
  void** branch = GC_MALLOC(width * sizeof *branch);
  for (int i = 0; i < width; i++) branch[i] = filled(level - 1);
  return branch;
}

static void* incremented(void* node, int level, uint32_t index, int64_t* sum) {
  if (level == 0) {
    int64_t value = *(int64_t*)node;
    *sum += value;
    return box(value + 1);
  }
  void** from = node;
  void** to = GC_MALLOC(width * sizeof *to);
  memcpy(to, from, width * sizeof *to);
  uint32_t at = (index >> 5 * (level - 1)) % width;
  to[at] = incremented(from[at], level - 1, index, sum);
  return to;
}

int64_t run_trie(void) {
  void** roots = GC_MALLOC(SCALE * sizeof *roots);
  for (int i = 0; i < SCALE; i++) roots[i] = filled(4);
  int64_t sum = 0;
  for (int i = 0; i < 4000000 * SCALE; i++) {
    uint32_t index = below(SCALE << 20);
    roots[index >> 20] = incremented(roots[index >> 20], 4, index, &sum);
  }
  return sum;
}
