/* The twin of tool/bench/cache.cpp. */
#include <pthread.h>
#include <stdlib.h>

#include "yardstick.h"

typedef struct Cell {
  struct Cell* next;
  int64_t value;
} Cell;
typedef struct {
  pthread_t thread;
  Cell** table;
  uint64_t seed;
  int64_t sum;
} Server;
enum { cache_slots = 250000 * SCALE, cache_threads = 4 };

static Cell* cell(Cell* next, int64_t value) {
  Cell* cell = GC_NEW(Cell);
  *cell = (Cell){next, value};
  return cell;
}

static void* serve(void* argument) {
  Server* server = argument;
  Cell** table = server->table;
  uint64_t bits = server->seed;
  int64_t sum = 0;
  for (int i = 0; i < 4000000 * SCALE; i++) {
    Cell** slot = &table[draw(&bits, cache_slots)];
    Cell* copy = NULL;
    for (Cell* at = __atomic_load_n(slot, __ATOMIC_ACQUIRE); at; at = at->next) {
      copy = cell(copy, at->value);
      sum += copy->value;
    }
    if (i % 4 == 0) __atomic_store_n(slot, copy, __ATOMIC_RELEASE);
  }
  server->sum = sum;
  return NULL;
}

int64_t run_cache(void) {
  Cell** table = GC_MALLOC(cache_slots * sizeof *table);
  for (int slot = 0; slot < cache_slots; slot++) {
    Cell* list = NULL;
    for (int i = 0; i < 8; i++) list = cell(list, slot + i);
    table[slot] = list;
  }
  Server servers[cache_threads];
  for (int i = 0; i < cache_threads; i++) {
    servers[i] = (Server){.table = table, .seed = SEED * (i + 1)};
    if (pthread_create(&servers[i].thread, NULL, serve, &servers[i]) != 0) abort();
  }
  int64_t sum = 0;
  for (int i = 0; i < cache_threads; i++) {
    pthread_join(servers[i].thread, NULL);
    sum += servers[i].sum;
  }
  return sum;
}
