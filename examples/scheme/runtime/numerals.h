/* Numbers as text. */
#ifndef SCHEME_NUMERALS_H
#define SCHEME_NUMERALS_H

#include "runtime/value.h"

typedef struct Numeral {
  char text[72];
} Numeral;

/* A flonum is always in decimal, with the fewest digits that read back as the same number. */
Numeral format_number(Value number, int radix);

/* The number that `text` spells, or null. One that no fixnum can hold becomes a flonum. */
Value parse_number(const char* text, int radix);

#endif
