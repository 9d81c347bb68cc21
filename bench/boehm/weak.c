/* The twin of tool/bench/weak.cpp. */
#include "parcel.h"

/* The link is in memory that is not scanned, so it keeps nothing alive. */
static void** make_weak(void* target) {
  void** link = GC_MALLOC_ATOMIC(sizeof *link);
  *link = target;
  GC_general_register_disappearing_link(link, target);
  return link;
}

int64_t run_weak(void) {
  enum { slots = 200000 * SCALE };
  void*** table = GC_MALLOC(slots * sizeof *table);
  int64_t sum = 0;
  int slot = 0;
  for (int i = 0; i < 3000000 * SCALE; i++) {
    Parcel* parcel = make_parcel(3);
    void** reference = make_weak(parcel);
    table[slot] = reference;
    if (++slot == slots) slot = 0;
    if (*reference == parcel) sum++;
  }
  GC_reachable_here(table);
  return sum;
}
