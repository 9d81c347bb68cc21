/* Characters, the order of text, and symbols. */
#include <wctype.h>

#include "library/primitives.h"
#include "runtime/text.h"

static int32_t code_of(Value argument) { return character_code(expect(argument, CHARACTER)); }

static Value to_integer(Arguments arguments) { return fixnum(code_of(arguments.at[0])); }

static Value from_integer(Arguments arguments) {
  const size_t code = expect_below(arguments.at[0], SIZE_MAX);
  if (!is_code_point((int64_t)code)) reject_argument(arguments.at[0], "a Unicode scalar value");
  return character((int32_t)code);
}

static Value is_in_class(Arguments arguments) {
  return boolean(iswctype((wint_t)code_of(arguments.at[0]), wctype(running->text)));
}

static Value change_case(Arguments arguments) {
  return character((int32_t)towctrans((wint_t)code_of(arguments.at[0]), wctrans(running->text)));
}

static Order order_characters(Value a, Value b) { return ORDER_OF(code_of(a), code_of(b)); }

static Order order_strings(Value a, Value b) {
  const int difference = compare_text(AS(String, expect(a, STRING)), AS(String, expect(b, STRING)));
  return ORDER_OF(difference, 0);
}

static Value compare_characters(Arguments arguments) {
  return compare_all(arguments, order_characters);
}

static Value compare_strings(Arguments arguments) { return compare_all(arguments, order_strings); }

static Value to_symbol(Arguments arguments) { return intern(expect(arguments.at[0], STRING)); }

static Value from_symbol(Arguments arguments) {
  return copy_text(STRING, AS(String, expect(arguments.at[0], SYMBOL)));
}

static Value symbol_count(Arguments arguments) {
  (void)arguments;
  return fixnum((int64_t)count_symbols());
}

/* clang-format off */
#define COMPARISONS(name, function)                                     \
  {name "=?", function, {1, ANY_NUMBER}, .variant = SAME},              \
  {name "<?", function, {1, ANY_NUMBER}, .variant = LESS},              \
  {name ">?", function, {1, ANY_NUMBER}, .variant = GREATER},           \
  {name "<=?", function, {1, ANY_NUMBER}, .variant = LESS | SAME},      \
  {name ">=?", function, {1, ANY_NUMBER}, .variant = GREATER | SAME}
/* clang-format on */

const Primitive character_primitives[] = {
    {"char?", has_kind, {1, 1}, .kind = CHARACTER},
    {"char->integer", to_integer, .arity = {1, 1}},
    {"integer->char", from_integer, .arity = {1, 1}},
    {"char-alphabetic?", is_in_class, {1, 1}, .text = "alpha"},
    {"char-numeric?", is_in_class, {1, 1}, .text = "digit"},
    {"char-whitespace?", is_in_class, {1, 1}, .text = "space"},
    {"char-upper-case?", is_in_class, {1, 1}, .text = "upper"},
    {"char-lower-case?", is_in_class, {1, 1}, .text = "lower"},
    {"char-upcase", change_case, {1, 1}, .text = "toupper"},
    {"char-downcase", change_case, {1, 1}, .text = "tolower"},
    COMPARISONS("char", compare_characters),
    COMPARISONS("string", compare_strings),
    {"symbol?", has_kind, {1, 1}, .kind = SYMBOL},
    {"string->symbol", to_symbol, .arity = {1, 1}},
    {"symbol->string", from_symbol, .arity = {1, 1}},
    {"symbol-count", symbol_count, .arity = {0, 0}},
    {0},
};
