/* Arithmetic. An exact result that no fixnum can hold becomes a flonum. */
#include <math.h>

#include "library/primitives.h"
#include "runtime/numerals.h"
#include "runtime/text.h"

static double real_of(Value number) {
  if (is_fixnum(number)) return (double)fixnum_value(number);
  if (!is(number, FLONUM)) reject_argument(number, "a number");
  return flonum_value(number);
}

static bool is_whole(Value value) {
  return is_fixnum(value) || (is(value, FLONUM) && fmod(flonum_value(value), 1) == 0);
}

static double whole_of(Value number) {
  if (!is_whole(number)) reject_argument(number, "an integer");
  return real_of(number);
}

static Value integer(int64_t number) {
  return fits_fixnum(number) ? fixnum(number) : flonum((double)number);
}

static _Noreturn void reject_zero(void) { fail(0, "%s: division by zero", running->name); }

static Value combine(int sign, Value a, Value b) {
  if (sign == '/' && b == fixnum(0)) reject_zero();
  if (is_fixnum(a) && is_fixnum(b)) {
    const int64_t x = fixnum_value(a), y = fixnum_value(b);
    int64_t product;
    if (sign == '+' || sign == '-') return integer(sign == '+' ? x + y : x - y);
    if (sign == '*' && !__builtin_mul_overflow(x, y, &product)) return integer(product);
    if (sign == '/' && x % y == 0) return integer(x / y);
  }
  const double x = real_of(a), y = real_of(b);
  return flonum(sign == '+' ? x + y : sign == '-' ? x - y : sign == '*' ? x * y : x / y);
}

static Value arithmetic(Arguments arguments) {
  const int sign = running->variant;
  if (arguments.count == 1 && sign == '-') return combine('*', fixnum(-1), arguments.at[0]);
  int next = 0;
  Value result = arguments.count > 1 ? arguments.at[next++] : fixnum(sign != '+');
  while (next < arguments.count) result = combine(sign, result, arguments.at[next++]);
  return result;
}

/* A long double holds every fixnum exactly. */
static long double exactly(Value number) {
  return is_fixnum(number) ? (long double)fixnum_value(number) : real_of(number);
}

static Order order_numbers(Value a, Value b) {
  const long double x = exactly(a), y = exactly(b);
  return ORDER_OF(x, y);
}

static Value compare(Arguments arguments) { return compare_all(arguments, order_numbers); }

static Value compare_to_zero(Arguments arguments) {
  return boolean(order_numbers(arguments.at[0], fixnum(0)) & running->variant);
}

static Value extreme(Arguments arguments) {
  Value best = arguments.at[0];
  bool is_exact = true;
  for (int i = 0; i < arguments.count; ++i) {
    if (order_numbers(arguments.at[i], best) & running->variant) best = arguments.at[i];
    is_exact &= is_fixnum(arguments.at[i]);
  }
  return is_exact ? best : flonum(real_of(best));
}

enum { QUOTIENT = 0, REMAINDER = 1, FLOORED = 2 };

static Value divide_integers(Arguments arguments) {
  const Value a = arguments.at[0], b = arguments.at[1];
  const bool floors = running->variant & FLOORED, wants_rest = running->variant & REMAINDER;
  if (is_fixnum(a) && is_fixnum(b) && b != fixnum(0)) {
    const int64_t x = fixnum_value(a), y = fixnum_value(b), rest = x % y;
    const bool adjusts = floors && rest != 0 && (rest < 0) != (y < 0);
    return integer(wants_rest ? rest + (adjusts ? y : 0) : x / y - adjusts);
  }
  const double x = whole_of(a), y = whole_of(b);
  if (y == 0) reject_zero();
  double rest = fmod(x, y);
  if (floors && rest != 0 && (rest < 0) != (y < 0)) rest += y;
  return flonum(wants_rest ? rest : round((x - rest) / y));
}

static Value has_parity(Arguments arguments) {
  const Value number = arguments.at[0];
  const bool is_odd = is_fixnum(number) ? fixnum_value(number) & 1 : fmod(whole_of(number), 2) != 0;
  return boolean(is_odd == running->variant);
}

static Value on_reals(Arguments arguments) {
  return flonum(running->on_reals(real_of(arguments.at[0])));
}

static Value to_whole(Arguments arguments) {
  return is_fixnum(arguments.at[0]) ? arguments.at[0] : on_reals(arguments);
}

static Value absolute(Arguments arguments) {
  const Value number = arguments.at[0];
  return signbit(real_of(number)) ? combine('*', fixnum(-1), number) : number;
}

static Value square_root(Arguments arguments) {
  const Value number = arguments.at[0];
  const double root = sqrt(real_of(number));
  if (!is_fixnum(number) || isnan(root)) return flonum(root);
  const int64_t nearest = llround(root);
  return nearest * nearest == fixnum_value(number) ? fixnum(nearest) : flonum(root);
}

static Value power(Arguments arguments) {
  Value base = arguments.at[0];
  const Value exponent = arguments.at[1];
  const double estimate = pow(real_of(base), real_of(exponent));
  if (!is_fixnum(base) || !is_fixnum(exponent) || fixnum_value(exponent) < 0) {
    return flonum(estimate);
  }
  Value result = fixnum(1);
  for (int64_t bits = fixnum_value(exponent); bits > 0; bits /= 2) {
    if (bits & 1) result = combine('*', result, base);
    base = combine('*', base, base);
  }
  return result;
}

static Value arc_tangent(Arguments arguments) {
  return flonum(atan2(real_of(arguments.at[0]), real_of(optional(arguments, 1, fixnum(1)))));
}

static Value logarithm(Arguments arguments) {
  const double natural = log(real_of(arguments.at[0]));
  return flonum(arguments.count == 1 ? natural : natural / log(real_of(arguments.at[1])));
}

static Value to_inexact(Arguments arguments) { return flonum(real_of(arguments.at[0])); }

static Value to_exact(Arguments arguments) {
  const Value number = arguments.at[0];
  if (is_fixnum(number)) return number;
  const double whole = whole_of(number);
  if (whole < -0x1p61 || whole >= 0x1p61) reject_argument(number, "an integer of 62 bits");
  return fixnum((int64_t)whole);
}

static Value is_number(Arguments arguments) {
  return boolean(is_fixnum(arguments.at[0]) || is(arguments.at[0], FLONUM));
}

static Value is_integer(Arguments arguments) { return boolean(is_whole(arguments.at[0])); }

static Value is_exact(Arguments arguments) { return boolean(is_fixnum(arguments.at[0])); }

static int radix_of(Arguments arguments) {
  const Value radix = optional(arguments, 1, fixnum(10));
  if (expect_below(radix, 37) < 2) reject_argument(radix, "a radix from 2 to 36");
  return (int)fixnum_value(radix);
}

static Value number_to_string(Arguments arguments) {
  real_of(arguments.at[0]);
  return string_from(format_number(arguments.at[0], radix_of(arguments)).text);
}

static Value string_to_number(Arguments arguments) {
  const Value number = parse_number(c_string(expect(arguments.at[0], STRING)), radix_of(arguments));
  return number ? number : false_value;
}

const Primitive number_primitives[] = {
    {"+", arithmetic, {0, ANY_NUMBER}, OP_ADD, .variant = '+'},
    {"-", arithmetic, {1, ANY_NUMBER}, OP_SUBTRACT, .variant = '-'},
    {"*", arithmetic, {0, ANY_NUMBER}, OP_MULTIPLY, .variant = '*'},
    {"/", arithmetic, {1, ANY_NUMBER}, .variant = '/'},
    {"=", compare, {1, ANY_NUMBER}, OP_IS_EQUAL_TO, .variant = SAME},
    {"<", compare, {1, ANY_NUMBER}, OP_IS_LESS, .variant = LESS},
    {">", compare, {1, ANY_NUMBER}, OP_IS_GREATER, .variant = GREATER},
    {"<=", compare, {1, ANY_NUMBER}, OP_IS_AT_MOST, .variant = LESS | SAME},
    {">=", compare, {1, ANY_NUMBER}, OP_IS_AT_LEAST, .variant = GREATER | SAME},
    {"zero?", compare_to_zero, {1, 1}, OP_IS_EQUAL_TO, .variant = SAME},
    {"negative?", compare_to_zero, {1, 1}, .variant = LESS},
    {"positive?", compare_to_zero, {1, 1}, .variant = GREATER},
    {"min", extreme, {1, ANY_NUMBER}, .variant = LESS},
    {"max", extreme, {1, ANY_NUMBER}, .variant = GREATER},
    {"quotient", divide_integers, {2, 2}, .variant = QUOTIENT},
    {"remainder", divide_integers, {2, 2}, .variant = REMAINDER},
    {"floor-quotient", divide_integers, {2, 2}, .variant = FLOORED | QUOTIENT},
    {"modulo", divide_integers, {2, 2}, .variant = FLOORED | REMAINDER},
    {"even?", has_parity, {1, 1}, .variant = 0},
    {"odd?", has_parity, {1, 1}, .variant = 1},
    {"floor", to_whole, {1, 1}, .on_reals = floor},
    {"ceiling", to_whole, {1, 1}, .on_reals = ceil},
    {"truncate", to_whole, {1, 1}, .on_reals = trunc},
    {"round", to_whole, {1, 1}, .on_reals = nearbyint},
    {"exp", on_reals, {1, 1}, .on_reals = exp},
    {"sin", on_reals, {1, 1}, .on_reals = sin},
    {"cos", on_reals, {1, 1}, .on_reals = cos},
    {"tan", on_reals, {1, 1}, .on_reals = tan},
    {"asin", on_reals, {1, 1}, .on_reals = asin},
    {"acos", on_reals, {1, 1}, .on_reals = acos},
    {"atan", arc_tangent, .arity = {1, 2}},
    {"log", logarithm, .arity = {1, 2}},
    {"abs", absolute, .arity = {1, 1}},
    {"sqrt", square_root, .arity = {1, 1}},
    {"expt", power, .arity = {2, 2}},
    {"inexact", to_inexact, .arity = {1, 1}},
    {"exact", to_exact, .arity = {1, 1}},
    {"number?", is_number, .arity = {1, 1}},
    {"integer?", is_integer, .arity = {1, 1}},
    {"exact?", is_exact, .arity = {1, 1}},
    {"inexact?", has_kind, {1, 1}, .kind = FLONUM},
    {"number->string", number_to_string, .arity = {1, 2}},
    {"string->number", string_to_number, .arity = {1, 2}},
    {0},
};
