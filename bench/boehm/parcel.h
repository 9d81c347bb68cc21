/* The twin of tool/bench/parcel.hpp. */
#ifndef PARCEL_H
#define PARCEL_H

#include "yardstick.h"

typedef struct Parcel {
  struct Parcel *left, *right;
  Text* text;
} Parcel;

static inline Parcel* make_parcel(int depth) {
  Parcel* left = depth > 0 ? make_parcel(depth - 1) : NULL;
  Parcel* right = depth > 0 ? make_parcel(depth - 1) : NULL;
  Text* text = depth > 0 ? NULL : make_text(40);
  Parcel* parcel = GC_NEW(Parcel);
  *parcel = (Parcel){left, right, text};
  return parcel;
}

#endif
