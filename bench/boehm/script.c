/* The twin of tool/bench/script.cpp. */
#include "parcel.h"

static int64_t weigh(const Parcel* parcel) {
  if (!parcel->left) return parcel->text->length;
  return 1 + weigh(parcel->left) + weigh(parcel->right);
}

int64_t run_script(void) {
  enum { slots = 512 * SCALE };
  Parcel** kept = GC_MALLOC(slots * sizeof *kept);
  int64_t sum = 0;
  for (int i = 0; i < 4000000 * SCALE; i++) {
    Parcel* parcel = make_parcel(4);
    sum += weigh(parcel);
    if (i % 16 == 0) kept[below(slots)] = parcel;
  }
  GC_reachable_here(kept);
  return sum;
}
