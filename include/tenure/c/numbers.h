/* Integers and doubles as values. They share out the immediates between them, so a value is either
   one of these or an immediate of the program's own, as the program decides for each slot. */
#ifndef TENURE_C_NUMBERS_H
#define TENURE_C_NUMBERS_H

#include <tenure/c/objects.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Not for direct use.

   A double is its own tag, as in Melançon, Feeley and Serrano, "Float Self-Tagging" (2025). Adding
   the bias sets two bits of the exponent in every double of ordinary size, and a rotation brings
   them to the end. The rest lie in boxes, whose header and key no other memory has by chance. */
enum { TENURE_DETAIL_NUMBER_BITS = 3, TENURE_DETAIL_INTEGER_TAG = 1, TENURE_DETAIL_DOUBLE_TAG = 3 };
#define TENURE_DETAIL_DOUBLE_BIAS (UINT64_C(7) << 59)
#define TENURE_DETAIL_BOX_KEY UINT64_C(0xb7e151628aed2a6b)
struct tenure_detail_box {
  uint64_t key;
  double number;
};
TENURE_API extern uint32_t tenure_detail_box_header; /* Its lower half. */
TENURE_API __attribute__((cold)) tenure_value tenure_detail_box_double(double number);

TENURE_INLINE bool tenure_detail_is_box(tenure_value value) {
  if (value == 0 || tenure_is_immediate(value) || value % 8 != 0) return false;
  const uint64_t* object = (const uint64_t*)tenure_to_object(value);
  return (uint32_t)__atomic_load_n(object - 1, __ATOMIC_RELAXED) ==
             __atomic_load_n(&tenure_detail_box_header, __ATOMIC_RELAXED) &&
         *object == TENURE_DETAIL_BOX_KEY;
}

/** Wraps the low 62 bits of an integer. */
TENURE_INLINE tenure_value tenure_from_integer(int64_t number) {
  return (uintptr_t)number << 2 | TENURE_DETAIL_INTEGER_TAG;
}

/** Whether the value is an integer. */
TENURE_INLINE bool tenure_is_integer(tenure_value value) {
  return (value & TENURE_DETAIL_NUMBER_BITS) == TENURE_DETAIL_INTEGER_TAG;
}

/** Unwraps an integer, extending its sign. */
TENURE_INLINE int64_t tenure_to_integer(tenure_value value) { return (int64_t)value >> 2; }

/** Whether 62 bits hold it. */
TENURE_INLINE bool tenure_fits_integer(int64_t number) {
  return tenure_to_integer(tenure_from_integer(number)) == number;
}

/** Wraps any double, bit for bit. Zeros, infinities, NaNs and all from 1e-38 to 1e38 in size need
   no memory. Another may need a box in the heap: that is a safepoint, and gives null if it fails.
 */
TENURE_INLINE tenure_value tenure_from_double(double number) {
  uint64_t bits;
  __builtin_memcpy(&bits, &number, sizeof bits);
  bits += TENURE_DETAIL_DOUBLE_BIAS;
  bits = bits << 4 | bits >> 60;
  if (TENURE_UNLIKELY((bits & TENURE_DETAIL_NUMBER_BITS) != TENURE_DETAIL_DOUBLE_TAG)) {
    return tenure_detail_box_double(number);
  }
  return bits;
}

/** Whether the value is a double, in a box or not. */
TENURE_INLINE bool tenure_is_double(tenure_value value) {
  return (value & TENURE_DETAIL_NUMBER_BITS) == TENURE_DETAIL_DOUBLE_TAG ||
         tenure_detail_is_box(value);
}

/** Unwraps a double. */
TENURE_INLINE double tenure_to_double(tenure_value value) {
  if (TENURE_UNLIKELY(!tenure_is_immediate(value))) {
    return ((const struct tenure_detail_box*)tenure_to_object(value))->number;
  }
  const uint64_t bits = (value >> 4 | value << 60) - TENURE_DETAIL_DOUBLE_BIAS;
  double number;
  __builtin_memcpy(&number, &bits, sizeof number);
  return number;
}

/** What a value holds. */
typedef enum tenure_kind { TENURE_NULL, TENURE_OBJECT, TENURE_INTEGER, TENURE_DOUBLE } tenure_kind;

/** A double in a box is no object here. */
TENURE_INLINE tenure_kind tenure_kind_of(tenure_value value) {
  if (tenure_is_integer(value)) return TENURE_INTEGER;
  if (tenure_is_double(value)) return TENURE_DOUBLE;
  return value == 0 ? TENURE_NULL : TENURE_OBJECT;
}

/** As `==`, but two boxes are the same if their doubles are. Maps compare their keys so. */
TENURE_INLINE bool tenure_is_same(tenure_value one, tenure_value other) {
  /* No box holds a zero or a NaN, so equal numbers have equal bits. */
  return one == other || (tenure_detail_is_box(one) && tenure_detail_is_box(other) &&
                          !__builtin_islessgreater(tenure_to_double(one), tenure_to_double(other)));
}

#ifdef __cplusplus
}
#endif

#endif
