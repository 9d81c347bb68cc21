#include "runtime/printer.h"

#include <wctype.h>

#include "runtime/bytecode.h"
#include "runtime/numerals.h"
#include "runtime/ports.h"
#include "runtime/reader.h"
#include "runtime/text.h"

/* What remains to print is on `scratch`, as a value and one of these, or an index into a vector. */
enum { WHOLE_DATUM = -1, REST_OF_LIST = -2 };
enum { BRIEF_STEPS = 100 };

typedef struct Printer {
  Port* port;
  Style style;
  /* Maps a pair or a vector to whether it is shared, and then to its label once that is printed. */
  tenure_map* labels;
  int64_t label_count;
} Printer;

static bool is_compound(Value datum) { return is(datum, PAIR) || is(datum, VECTOR); }

static void push_task(Value datum, int64_t number) {
  push(&scratch, datum);
  push(&scratch, fixnum(number));
}

static void push_compound_parts(Value datum, int64_t number) {
  const bool is_pair = is(datum, PAIR);
  for (size_t i = is_pair ? 2 : length_of(datum); i-- > 0;) {
    const Value part = !is_pair ? element(datum, i) : i == 0 ? car(datum) : cdr(datum);
    if (is_compound(part)) push_task(part, number);
  }
}

/* A walk that never ends goes round one cycle, and so meets the ancestor whose depth is the latest
   power of two. Unlike a table of what has been seen, this takes no room in the heap. */
bool is_circular(Value datum) {
  const size_t base = scratch.size;
  Value ancestors[64];
  if (is_compound(datum)) push_task(datum, 1);
  while (scratch.size > base) {
    const int64_t depth = fixnum_value(pop(&scratch));
    datum = pop(&scratch);
    if (depth > 1 && datum == ancestors[__builtin_clzll(depth - 1)]) {
      scratch.size = base;
      return true;
    }
    if ((depth & (depth - 1)) == 0) ancestors[__builtin_clzll(depth)] = datum;
    push_compound_parts(datum, depth + 1);
  }
  return false;
}

static tenure_map* find_sharing(Value datum) {
  tenure_map* labels = checked(tenure_map_make(NULL, NULL));
  const size_t base = scratch.size;
  if (is_compound(datum)) push_task(datum, 0);
  while (scratch.size > base) {
    pop(&scratch);
    datum = pop(&scratch);
    const bool is_seen = tenure_map_get(labels, datum, NULL);
    check(tenure_map_set(labels, datum, boolean(is_seen)));
    if (!is_seen) push_compound_parts(datum, 0);
  }
  return labels;
}

static Value label_of(const Printer* printer, Value datum) {
  Value label = false_value;
  if (printer->labels) tenure_map_get(printer->labels, datum, &label);
  return label;
}

static void put_number(Port* port, const char* before, Value number, int radix, const char* after) {
  put_text(port, before);
  put_text(port, format_number(number, radix).text);
  put_text(port, after);
}

/* With no `quote`, nothing is escaped. */
static void put_string(Port* port, const String* string, char quote) {
  if (quote) put_character(port, quote);
  for (size_t i = 0; i < string->length; ++i) {
    const int32_t code = string->characters[i];
    if (!quote || (code != quote && code != '\\' && !iswcntrl((wint_t)code))) {
      put_character(port, code);
    } else if (iswcntrl((wint_t)code) && !escape_letter(code)) {
      put_number(port, "\\x", fixnum(code), 16, ";");
    } else {
      put_character(port, '\\');
      put_character(port, escape_letter(code) ? escape_letter(code) : code);
    }
  }
  if (quote) put_character(port, quote);
}

/* Whether the symbol would read back as something else. */
static bool needs_bars(Value symbol) {
  const String* name = AS(String, symbol);
  for (size_t i = 0; i < name->length; ++i) {
    if (is_delimiter(name->characters[i]) || iswcntrl((wint_t)name->characters[i])) return true;
  }
  if (name->length == 0 || is_symbol_named(symbol, ".")) return true;
  const int32_t first = name->characters[0];
  if (first == '#' || first == '\'' || first == '`' || first == ',') return true;
  return !iswalpha((wint_t)first) && parse_number(c_string(symbol), 10);
}

static void write_character(Port* port, int32_t code) {
  put_text(port, "#\\");
  if (character_name(code)) {
    put_text(port, character_name(code));
  } else if (iswgraph((wint_t)code)) {
    put_character(port, code);
  } else {
    put_number(port, "x", fixnum(code), 16, "");
  }
}

static void put_bytevector(Port* port, const Bytevector* bytevector) {
  put_text(port, "#u8(");
  for (size_t i = 0; i < bytevector->length; ++i) {
    put_number(port, i > 0 ? " " : "", fixnum(bytevector->bytes[i]), 10, "");
  }
  put_text(port, ")");
}

static void put_opaque(Port* port, Value object) {
  put_text(port, "#<");
  put_text(port, tenure_type_name(tenure_type_of(tenure_to_object(object))));
  Value name = false_value;
  if (is(object, RECORD)) name = car(element(object, 0));
  if (is(object, CLOSURE)) name = statics.at[AS(Closure, object)->procedure->name];
  if (is(object, PRIMITIVE)) name = symbol_from(primitive_of(object)->name);
  if (is(name, SYMBOL)) {
    put_text(port, " ");
    put_string(port, AS(String, name), 0);
  }
  put_text(port, ">");
}

static void print_atom(Port* port, Value atom, bool is_written) {
  switch (kind_of(atom)) {
    case FIXNUM:
    case FLONUM: put_number(port, "", atom, 10, ""); break;
    case CONSTANT: put_text(port, AS(Constant, atom)->text); break;
    case CHARACTER:
      (is_written ? write_character : put_character)(port, character_code(atom));
      break;
    case STRING: put_string(port, AS(String, atom), is_written ? '"' : 0); break;
    case SYMBOL:
      put_string(port, AS(String, atom), is_written && needs_bars(atom) ? '|' : 0);
      break;
    case BYTEVECTOR: put_bytevector(port, AS(Bytevector, atom)); break;
    case ALIAS: print_atom(port, tenure_load_value(&AS(Alias, atom)->original), is_written); break;
    default: put_opaque(port, atom);
  }
}

static void continue_with_pair(Port* port, const char* before, Value pair) {
  put_text(port, before);
  push_task(cdr(pair), REST_OF_LIST);
  push_task(car(pair), WHOLE_DATUM);
}

static void begin_datum(Printer* printer, Value datum) {
  const Value label = label_of(printer, datum);
  if (label == true_value) {
    check(tenure_map_set(printer->labels, datum, fixnum(printer->label_count)));
    put_number(printer->port, "#", fixnum(printer->label_count++), 10, "=");
  }
  if (is_fixnum(label)) {
    put_number(printer->port, "#", label, 10, "#");
  } else if (is(datum, PAIR)) {
    continue_with_pair(printer->port, "(", datum);
  } else if (is(datum, VECTOR)) {
    put_text(printer->port, "#(");
    push_task(datum, 0);
  } else {
    print_atom(printer->port, datum, printer->style != DISPLAY);
  }
}

static void continue_list(const Printer* printer, Value rest) {
  if (rest == nil) {
    put_text(printer->port, ")");
  } else if (is(rest, PAIR) && label_of(printer, rest) == false_value) {
    continue_with_pair(printer->port, " ", rest);
  } else {
    put_text(printer->port, " . ");
    push_task(nil, REST_OF_LIST);
    push_task(rest, WHOLE_DATUM);
  }
}

static void continue_vector(Port* port, Value vector, int64_t index) {
  if ((size_t)index == length_of(vector)) {
    put_text(port, ")");
    return;
  }
  if (index > 0) put_text(port, " ");
  push_task(vector, index + 1);
  push_task(element(vector, (size_t)index), WHOLE_DATUM);
}

void print(Port* port, Value datum, Style style) {
  Printer printer = {port, style, NULL, 0};
  if (style == WRITE_SHARED || (style != WRITE_BRIEFLY && is_circular(datum))) {
    printer.labels = find_sharing(datum);
  }
  const size_t base = scratch.size;
  push_task(datum, WHOLE_DATUM);
  for (size_t steps = 0; scratch.size > base; ++steps) {
    const int64_t task = fixnum_value(pop(&scratch));
    datum = pop(&scratch);
    if (style == WRITE_BRIEFLY && steps == BRIEF_STEPS) {
      put_text(port, " ...");
      scratch.size = base;
    } else if (task == WHOLE_DATUM) {
      begin_datum(&printer, datum);
    } else if (task == REST_OF_LIST) {
      continue_list(&printer, datum);
    } else {
      continue_vector(port, datum, task);
    }
  }
}
