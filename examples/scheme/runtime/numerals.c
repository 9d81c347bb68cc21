#include "runtime/numerals.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char digit_names[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static char* put_digits(char* out, int64_t magnitude, int radix) {
  if (magnitude >= radix) out = put_digits(out, magnitude / radix, radix);
  *out = digit_names[magnitude % radix];
  return out + 1;
}

/* Fills `digits`, and returns the power of ten of the first. */
static int shortest_digits(double magnitude, char digits[static 32]) {
  for (int precision = 0; precision < DBL_DECIMAL_DIG; ++precision) {
    snprintf(digits, 32, "%#.*e", precision, magnitude);
    if (strtod(digits, NULL) == magnitude) break;
  }
  char* exponent = strchr(digits, 'e');
  const int power = (int)strtol(exponent + 1, NULL, 10);
  *exponent = '\0';
  memmove(digits + 1, digits + 2, strlen(digits + 1)); /* Drops the point. */
  return power;
}

static void put_decimal(char* out, double magnitude) {
  char digits[32];
  const int power = shortest_digits(magnitude, digits);
  const int count = (int)strlen(digits);
  if (power < -7 || power >= 21) {
    sprintf(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, power);
    return;
  }
  for (int place = power > 0 ? power : 0; place >= -1 || power - place < count; --place) {
    const int index = power - place;
    *out++ = index >= 0 && index < count ? digits[index] : '0';
    if (place == 0) *out++ = '.';
  }
}

Numeral format_number(Value number, int radix) {
  Numeral numeral = {"-"};
  if (is_fixnum(number)) {
    put_digits(numeral.text + (fixnum_value(number) < 0), llabs(fixnum_value(number)), radix);
    return numeral;
  }
  const double real = flonum_value(number);
  if (isnan(real)) return (Numeral){"+nan.0"};
  if (isinf(real)) return real > 0 ? (Numeral){"+inf.0"} : (Numeral){"-inf.0"};
  put_decimal(numeral.text + (signbit(real) != 0), fabs(real));
  return numeral;
}

/* A long double holds every fixnum exactly. Advances `*text`; gives NAN if there is no digit. */
static long double parse_digits(const char** text, int radix) {
  const char* const start = *text;
  long double magnitude = 0;
  for (const char* digit; (digit = memchr(digit_names, tolower((unsigned char)**text), radix));) {
    magnitude = magnitude * radix + (digit - digit_names);
    ++*text;
  }
  return *text == start ? NAN : magnitude;
}

/* An unsigned integer or ratio, or NAN. */
static long double parse_ratio(const char* text, int radix) {
  long double ratio = parse_digits(&text, radix);
  if (*text == '/') {
    ++text;
    const long double denominator = parse_digits(&text, radix);
    ratio = denominator == 0 ? NAN : ratio / denominator;
  }
  return *text ? NAN : ratio;
}

/* An unsigned number with a point or an exponent, or NAN. */
static double parse_decimal(const char* text) {
  if (!isdigit((unsigned char)*text) && *text != '.') return NAN;
  if (text[strspn(text, "0123456789.eE+-")]) return NAN; /* strtod() knows more forms. */
  char* end;
  const double magnitude = strtod(text, &end);
  return *end ? NAN : magnitude;
}

Value parse_number(const char* text, int radix) {
  int exactness = 0;
  for (; text[0] == '#'; text += 2) {
    switch (tolower((unsigned char)text[1])) {
      case 'b': radix = 2; break;
      case 'o': radix = 8; break;
      case 'd': radix = 10; break;
      case 'x': radix = 16; break;
      case 'e': exactness = 'e'; break;
      case 'i': exactness = 'i'; break;
      default: return 0;
    }
  }
  const int sign = *text == '-' ? -1 : 1;
  if (*text == '-' || *text == '+') {
    ++text;
    if (strcasecmp(text, "inf.0") == 0) return flonum(sign * HUGE_VAL);
    if (strcasecmp(text, "nan.0") == 0) return flonum(NAN);
  }
  long double number = sign * parse_ratio(text, radix);
  if (isnan(number) && radix == 10) {
    number = sign * parse_decimal(text);
    if (!exactness) exactness = 'i';
  }
  if (isnan(number)) return 0;
  const bool fits = number >= -0x1p61L && number < 0x1p61L && number == floorl(number);
  return fits && exactness != 'i' ? fixnum((int64_t)number) : flonum((double)number);
}
