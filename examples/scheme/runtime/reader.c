/* The reader does not recurse. Each construct that is still open has a record on `scratch`,
   followed by the data that have been read within it. */
#include "runtime/reader.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wctype.h>

#include "runtime/errors.h"
#include "runtime/numerals.h"
#include "runtime/ports.h"
#include "runtime/text.h"

/* The first four end at a parenthesis, and the others after one datum. */
typedef enum Construct {
  IN_LIST,
  IN_DOTTED_LIST,
  IN_VECTOR,
  IN_BYTEVECTOR,
  IN_ABBREVIATION,
  IN_LABEL,
  IN_COMMENT,
  AT_TOP
} Construct;

/* A record's fields. DETAIL is an abbreviation's symbol, a label's Box, or where a dot stood. */
enum { OUTER, CONSTRUCT, LINE, DETAIL, RECORD_SIZE };

typedef struct Reader {
  Port* port;
  tenure_string* token;
  size_t open;        /* Where the innermost record starts. */
  tenure_map* labels; /* From each #n= to a Box, which stands in for its datum until the end. */
  Value unfinished;   /* The pairs and vectors that hold such a Box. */
} Reader;

static _Noreturn void fail_at(int line, const char* problem, Value irritant) {
  char message[128];
  snprintf(message, sizeof message, "line %d: %s", line, problem);
  fail_as("read", irritant, message);
}

static _Noreturn void reject(const Reader* reader, const char* problem) {
  fail_at(reader->port->line, problem, 0);
}

static _Noreturn void reject_token(const Reader* reader, const char* problem) {
  fail_at(reader->port->line, problem, string_from_bytes(reader->token));
}

bool is_delimiter(int32_t code) {
  return code == EOF || iswspace((wint_t)code) ||
         (code > 0 && code < 0x80 && strchr("()[]\";|", code));
}

/* Gives every kind of line end as '\n'. */
static int32_t take(Reader* reader) {
  const int32_t code = next_character(reader->port);
  if (code == 0 || code == REPLACEMENT_CHARACTER) reject(reader, "this is not UTF-8 text");
  if (code != '\r') return code;
  if (!skip_character(reader->port, '\n')) ++reader->port->line;
  return '\n';
}

static void skip_line(Reader* reader) {
  for (int32_t code; (code = peek_character(reader->port)) != EOF; next_character(reader->port)) {
    if (code == '\n' || code == '\r') return;
  }
}

static void skip_block_comment(Reader* reader) {
  const int line = reader->port->line;
  for (size_t depth = 1; depth > 0;) {
    const int32_t code = next_character(reader->port);
    if (code == EOF) fail_at(line, "this #| comment is never closed", 0);
    if (code == '#' && skip_character(reader->port, '|')) ++depth;
    if (code == '|' && skip_character(reader->port, '#')) --depth;
  }
}

static const char* take_token(Reader* reader, int32_t first) {
  tenure_string_truncate(reader->token, 0);
  append_character(reader->token, first);
  while (!is_delimiter(peek_character(reader->port))) {
    const int32_t code = take(reader);
    append_character(reader->token, reader->port->folds_case ? (int32_t)towlower(code) : code);
  }
  return tenure_string_data(reader->token);
}

static void skip_blanks(Reader* reader) {
  while (skip_character(reader->port, ' ') || skip_character(reader->port, '\t')) continue;
}

static int32_t take_hex_escape(Reader* reader) {
  const char* digits = take_token(reader, 'x') + 1;
  const Value code = parse_number(digits, 16);
  if (!is_fixnum(code) || !is_code_point(fixnum_value(code)) || take(reader) != ';') {
    reject(reader, "\\x must be followed by a character's hexadecimal code and a semicolon");
  }
  return (int32_t)fixnum_value(code);
}

/* What follows a backslash. EOF stands for an escaped line end, which adds nothing. */
static int32_t take_escape(Reader* reader) {
  int32_t code = take(reader);
  if (code == '"' || code == '\\' || code == '|') return code;
  if (code == 'x' || code == 'X') return take_hex_escape(reader);
  if (escaped_character(code)) return escaped_character(code);
  while (code == ' ' || code == '\t') code = take(reader);
  if (code != '\n') reject(reader, "unknown escape after a backslash");
  skip_blanks(reader);
  return EOF;
}

static Value take_quoted(Reader* reader, int32_t quote) {
  const int line = reader->port->line;
  tenure_string* text = checked(tenure_string_make("", 0));
  for (int32_t code; (code = take(reader)) != quote;) {
    if (code == EOF) fail_at(line, "this string or |symbol| is never closed", 0);
    if (code == '\\') code = take_escape(reader);
    if (code != EOF) append_character(text, code);
  }
  return string_from_bytes(text);
}

static Value take_character(Reader* reader) {
  const int32_t first = take(reader);
  if (first == EOF) reject(reader, "the text ends after #\\");
  if (is_delimiter(first) || is_delimiter(peek_character(reader->port))) return character(first);
  const char* name = take_token(reader, first);
  if (character_named(name) >= 0) return character(character_named(name));
  const Value code = first == 'x' ? parse_number(name + 1, 16) : 0;
  if (is_fixnum(code) && is_code_point(fixnum_value(code))) {
    return character((int32_t)fixnum_value(code));
  }
  reject_token(reader, "unknown character name");
}

static Value* field(const Reader* reader, int which) { return &scratch.at[reader->open + which]; }

static Construct innermost(const Reader* reader) {
  return (Construct)fixnum_value(*field(reader, CONSTRUCT));
}

/* Returns null, as every step does that has not finished a datum. */
static Value open_construct(Reader* reader, Construct construct, Value detail) {
  const size_t outer = reader->open;
  reader->open = scratch.size;
  push(&scratch, fixnum((int64_t)outer));
  push(&scratch, fixnum(construct));
  push(&scratch, fixnum(reader->port->line));
  push(&scratch, detail);
  return 0;
}

static void close_construct(Reader* reader) {
  scratch.size = reader->open;
  reader->open = (size_t)fixnum_value(*field(reader, OUTER));
}

static Value join(Reader* reader, Value first, Value rest) {
  const Value pair = cons(first, rest);
  if (is(first, BOX) || is(rest, BOX)) reader->unfinished = cons(pair, reader->unfinished);
  return pair;
}

static Value to_bytevector(const Reader* reader, Value list) {
  Bytevector* result = make_array(BYTEVECTOR, (size_t)list_length(list));
  for (size_t i = 0; list != nil; list = cdr(list)) {
    if (!is_fixnum(car(list)) || (uint64_t)fixnum_value(car(list)) > UINT8_MAX) {
      reject(reader, "a bytevector holds integers from 0 to 255");
    }
    result->bytes[i++] = (uint8_t)fixnum_value(car(list));
  }
  return wrap(result);
}

static Value take_closing(Reader* reader) {
  const Construct construct = innermost(reader);
  if (construct > IN_BYTEVECTOR) reject(reader, "unexpected closing parenthesis");
  Value list = nil;
  if (construct == IN_DOTTED_LIST) {
    if (*field(reader, DETAIL) != fixnum((int64_t)scratch.size - 1)) {
      reject(reader, "exactly one datum must follow a dot");
    }
    list = pop(&scratch);
  }
  while (scratch.size > reader->open + RECORD_SIZE) list = join(reader, pop(&scratch), list);
  close_construct(reader);
  if (construct == IN_BYTEVECTOR) return to_bytevector(reader, list);
  if (construct != IN_VECTOR) return list;
  const Value vector = list_to_vector(list);
  if (reader->labels) reader->unfinished = cons(vector, reader->unfinished);
  return vector;
}

static Value take_dot(Reader* reader) {
  if (innermost(reader) != IN_LIST || scratch.size == reader->open + RECORD_SIZE) {
    reject(reader, "unexpected dot");
  }
  *field(reader, CONSTRUCT) = fixnum(IN_DOTTED_LIST);
  *field(reader, DETAIL) = fixnum((int64_t)scratch.size);
  return 0;
}

static Value take_label(Reader* reader) {
  uint32_t number = 0;
  int32_t code;
  while (iswdigit((wint_t)(code = take(reader)))) number = number * 10 + (uint32_t)(code - '0');
  if (!reader->labels) reader->labels = checked(tenure_map_make(NULL, NULL));
  Value box;
  if (code == '=') {
    box = make_box(0);
    check(tenure_map_set(reader->labels, fixnum(number), box));
    return open_construct(reader, IN_LABEL, box);
  }
  if (code != '#' || !tenure_map_get(reader->labels, fixnum(number), &box)) {
    reject(reader, "unknown datum label");
  }
  return box;
}

static Value take_after_hash(Reader* reader) {
  Port* port = reader->port;
  if (skip_character(port, '(')) return open_construct(reader, IN_VECTOR, 0);
  if (skip_character(port, ';')) return open_construct(reader, IN_COMMENT, 0);
  if (skip_character(port, '\\')) return take_character(reader);
  if (iswdigit((wint_t)peek_character(port))) return take_label(reader);
  if (skip_character(port, '|')) {
    skip_block_comment(reader);
    return 0;
  }
  const char* token = take_token(reader, '#');
  if (!strcasecmp(token, "#t") || !strcasecmp(token, "#true")) return true_value;
  if (!strcasecmp(token, "#f") || !strcasecmp(token, "#false")) return false_value;
  if (!strcasecmp(token, "#u8") && skip_character(port, '(')) {
    return open_construct(reader, IN_BYTEVECTOR, 0);
  }
  if (!strcasecmp(token, "#!fold-case") || !strcasecmp(token, "#!no-fold-case")) {
    port->folds_case = !strcasecmp(token, "#!fold-case");
    return 0;
  }
  if (port->line == 1 && !strncmp(token, "#!/", 3)) {
    skip_line(reader);
    return 0;
  }
  const Value number = parse_number(token, 10);
  if (!number) reject_token(reader, "unknown syntax");
  return number;
}

static Value take_atom(Reader* reader, int32_t first) {
  if (reader->port->folds_case) first = (int32_t)towlower((wint_t)first);
  const char* token = take_token(reader, first);
  if (!strcmp(token, ".")) return take_dot(reader);
  const Value number = parse_number(token, 10);
  return number ? number : intern(string_from_bytes(reader->token));
}

static Value abbreviate(Reader* reader, const char* name) {
  return open_construct(reader, IN_ABBREVIATION, symbol_from(name));
}

/* Reads one token, and returns the datum that it finishes, if any. */
static Value take_step(Reader* reader) {
  const int32_t code = take(reader);
  switch (code) {
    case EOF:
      if (innermost(reader) == AT_TOP) return eof_object;
      fail_at((int)fixnum_value(*field(reader, LINE)),
              "the text ends before the datum that starts here is closed", 0);
    case '(':
    case '[': return open_construct(reader, IN_LIST, 0);
    case ')':
    case ']': return take_closing(reader);
    case '\'': return abbreviate(reader, "quote");
    case '`': return abbreviate(reader, "quasiquote");
    case ',':
      return abbreviate(reader, skip_character(reader->port, '@') ? "unquote-splicing" : "unquote");
    case '"': return take_quoted(reader, code);
    case '|': return intern(take_quoted(reader, code));
    case '#': return take_after_hash(reader);
    case ';': skip_line(reader); return 0;
    default: return iswspace((wint_t)code) ? 0 : take_atom(reader, code);
  }
}

/* Hands a datum to the innermost construct, and returns the datum that this finishes, if any. */
static Value deliver(Reader* reader, Value datum) {
  const Construct construct = innermost(reader);
  if (construct <= IN_BYTEVECTOR) {
    push(&scratch, datum);
    return 0;
  }
  const Value detail = *field(reader, DETAIL);
  close_construct(reader);
  if (construct == IN_COMMENT) return 0;
  if (construct == IN_ABBREVIATION) return cons(detail, join(reader, datum, nil));
  if (is(datum, BOX)) reject(reader, "a label cannot stand for another label");
  tenure_store_value(&AS(Box, detail)->contents, datum);
  return datum;
}

static void resolve_label(tenure_slot* slot) {
  const Value value = tenure_load_value(slot);
  if (is(value, BOX)) tenure_store_value(slot, box_contents(value));
}

static void resolve_labels(Value unfinished) {
  for (; unfinished != nil; unfinished = cdr(unfinished)) {
    const Value holder = car(unfinished);
    if (is(holder, PAIR)) {
      resolve_label(&AS(Pair, holder)->car);
      resolve_label(&AS(Pair, holder)->cdr);
      continue;
    }
    for (size_t i = 0; i < length_of(holder); ++i) resolve_label(&AS(Vector, holder)->elements[i]);
  }
}

Value read_datum(Port* port) {
  Reader reader = {port, checked(tenure_string_make("", 0)), .unfinished = nil};
  open_construct(&reader, AT_TOP, 0);
  Value datum = 0;
  while (!datum) {
    datum = take_step(&reader);
    while (datum && innermost(&reader) != AT_TOP) datum = deliver(&reader, datum);
  }
  if (is(datum, BOX)) reject(&reader, "unknown datum label");
  close_construct(&reader);
  resolve_labels(reader.unfinished);
  return datum;
}
