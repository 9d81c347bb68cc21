// usage: main KEPT-MIB GARBAGE-MIB
// Keeps and drops that much, and prints how many collections that took, and the heap's size.
#define GC_THREADS
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>

enum { link_bytes = 1000, links_per_mib = 1024 };

static void* give_up(size_t bytes) {
  printf("no room for %zu bytes\n", bytes);
  exit(3);
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  GC_INIT();
  GC_set_oom_fn(give_up);
  void** kept = NULL;
  for (long left = atol(arguments[1]) * links_per_mib; left > 0; --left) {
    void** link = GC_malloc(link_bytes);
    *link = kept;
    kept = link;
  }
  for (long left = atol(arguments[2]) * links_per_mib; left > 0; --left) {
    GC_reachable_here(GC_malloc(link_bytes));
  }
  GC_reachable_here(kept);
  printf("%lu %zu %d\n", GC_get_gc_no(), GC_get_heap_size() >> 20, GC_get_parallel() + 1);
  return 0;
}
