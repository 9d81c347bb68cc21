/* What the workloads on the Boehm collector share. */
#ifndef YARDSTICK_H
#define YARDSTICK_H

#define GC_THREADS
#include <gc.h>
#include <stdint.h>
#include <string.h>

#define SEED 0x9E3779B97F4A7C15u

int64_t run_trees(void);
int64_t run_ring(void);
int64_t run_graph(void);
int64_t run_map(void);
int64_t run_cache(void);
int64_t run_splay(void);
int64_t run_trie(void);
int64_t run_weak(void);
int64_t run_script(void);
int64_t run_text(void);
int64_t run_index(void);

/* Both in seconds. */
double now(void);
extern double worst_gap;

static inline uint32_t draw(uint64_t* bits, uint32_t bound) {
  *bits ^= *bits << 13;
  *bits ^= *bits >> 7;
  *bits ^= *bits << 17;
  return (*bits >> 32) * bound >> 32;
}

static inline uint32_t below(uint32_t bound) {
  static uint64_t state = SEED;
  return draw(&state, bound);
}

typedef struct {
  size_t length;
  char bytes[];
} Text;

/* Its bytes are not zeroed. */
static inline Text* allocate_text(size_t length) {
  Text* text = GC_MALLOC_ATOMIC(sizeof(Text) + length);
  text->length = length;
  return text;
}

static inline Text* make_text(size_t length) {
  Text* text = allocate_text(length);
  memset(text->bytes, 0, length);
  return text;
}

#endif
