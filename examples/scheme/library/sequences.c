/* Vectors, strings and bytevectors. One function serves all three, by its primitive's `kind`. */
#include <string.h>

#include "library/primitives.h"

typedef struct Span {
  Value sequence;
  size_t start, length;
} Span;

static Value get(Value sequence, size_t index) {
  if (running->kind == VECTOR) return element(sequence, index);
  if (running->kind == STRING) return character(AS(String, sequence)->characters[index]);
  return fixnum(AS(Bytevector, sequence)->bytes[index]);
}

static void put(Value sequence, size_t index, Value value) {
  if (running->kind == VECTOR) {
    set_element(sequence, index, value);
  } else if (running->kind == STRING) {
    AS(String, sequence)->characters[index] = character_code(expect(value, CHARACTER));
  } else {
    AS(Bytevector, sequence)->bytes[index] = (uint8_t)expect_below(value, UINT8_MAX + 1);
  }
}

static void fill_span(Span span, Value value) {
  if (running->kind == VECTOR) {
    tenure_fill_slots(AS(Vector, span.sequence)->elements + span.start, span.length, value);
    return;
  }
  for (size_t i = 0; i < span.length; ++i) put(span.sequence, span.start + i, value);
}

static void copy_span(Value to, size_t at, Span from) {
  if (running->kind == VECTOR) {
    tenure_copy_slots(AS(Vector, to)->elements + at,
                      AS(Vector, from.sequence)->elements + from.start, from.length);
  } else if (running->kind == STRING) {
    memmove(AS(String, to)->characters + at, AS(String, from.sequence)->characters + from.start,
            from.length * sizeof(int32_t));
  } else {
    memmove(AS(Bytevector, to)->bytes + at, AS(Bytevector, from.sequence)->bytes + from.start,
            from.length);
  }
}

static Span whole(Value sequence) {
  return (Span){sequence, 0, length_of(expect(sequence, running->kind))};
}

/* The optional start and end are the arguments from `first` on. */
static Span part_of(Value sequence, Arguments arguments, int first) {
  const size_t length = whole(sequence).length;
  const Value last = optional(arguments, first + 1, fixnum((int64_t)length));
  const size_t end = expect_below(last, length + 1);
  const size_t start = expect_below(optional(arguments, first, fixnum(0)), end + 1);
  return (Span){sequence, start, end - start};
}

static Value allocate(size_t length) { return wrap(make_array(running->kind, length)); }

static Value make_filled(Arguments arguments) {
  const Value sequence = allocate(expect_below(arguments.at[0], SIZE_MAX));
  const Value usual = running->kind == STRING ? character(' ') : fixnum(0);
  fill_span(whole(sequence), optional(arguments, 1, usual));
  return sequence;
}

static Value of_arguments(Arguments arguments) {
  const Value sequence = allocate((size_t)arguments.count);
  for (int i = 0; i < arguments.count; ++i) put(sequence, (size_t)i, arguments.at[i]);
  return sequence;
}

static Value from_list(Arguments arguments) {
  const Value sequence = allocate(expect_list(arguments.at[0]));
  size_t i = 0;
  for (Value rest = arguments.at[0]; rest != nil; rest = cdr(rest)) put(sequence, i++, car(rest));
  return sequence;
}

static Value to_list(Arguments arguments) {
  Span span = part_of(arguments.at[0], arguments, 1);
  Value list = nil;
  while (span.length-- > 0) list = cons(get(span.sequence, span.start + span.length), list);
  return list;
}

static Value sequence_length(Arguments arguments) {
  return fixnum((int64_t)whole(arguments.at[0]).length);
}

static size_t index_in(Arguments arguments) {
  return expect_below(arguments.at[1], whole(arguments.at[0]).length);
}

static Value ref(Arguments arguments) { return get(arguments.at[0], index_in(arguments)); }

static Value set(Arguments arguments) {
  put(arguments.at[0], index_in(arguments), arguments.at[2]);
  return unspecified;
}

static Value fill_sequence(Arguments arguments) {
  fill_span(part_of(arguments.at[0], arguments, 2), arguments.at[1]);
  return unspecified;
}

static Value copy_sequence(Arguments arguments) {
  const Span span = part_of(arguments.at[0], arguments, 1);
  const Value result = allocate(span.length);
  copy_span(result, 0, span);
  return result;
}

static Value copy_into(Arguments arguments) {
  const Span to = whole(arguments.at[0]), from = part_of(arguments.at[2], arguments, 3);
  const size_t places = from.length <= to.length ? to.length - from.length + 1 : 0;
  copy_span(to.sequence, expect_below(arguments.at[1], places), from);
  return unspecified;
}

static Value append_sequences(Arguments arguments) {
  size_t total = 0;
  for (int i = 0; i < arguments.count; ++i) total += whole(arguments.at[i]).length;
  const Value result = allocate(total);
  for (int i = arguments.count; i-- > 0;) {
    copy_span(result, total -= length_of(arguments.at[i]), whole(arguments.at[i]));
  }
  return result;
}

/* clang-format off */
#define SEQUENCE(name, KIND)                                   \
  {name "?", has_kind, {1, 1}, .kind = (KIND)},                \
  {name, of_arguments, {0, ANY_NUMBER}, .kind = (KIND)},       \
  {"make-" name, make_filled, {1, 2}, .kind = (KIND)},         \
  {"list->" name, from_list, {1, 1}, .kind = (KIND)},          \
  {name "->list", to_list, {1, 3}, .kind = (KIND)},            \
  {name "-length", sequence_length, {1, 1}, .kind = (KIND)},            \
  {name "-fill!", fill_sequence, {2, 4}, .kind = (KIND)},               \
  {name "-copy", copy_sequence, {1, 3}, .kind = (KIND)},                \
  {name "-copy!", copy_into, {3, 5}, .kind = (KIND)},          \
  {name "-append", append_sequences, {0, ANY_NUMBER}, .kind = (KIND)}
/* clang-format on */

const Primitive sequence_primitives[] = {
    SEQUENCE("vector", VECTOR),
    {"vector-ref", ref, {2, 2}, OP_VECTOR_REF, .kind = VECTOR},
    {"vector-set!", set, {3, 3}, OP_VECTOR_SET, .kind = VECTOR},
    SEQUENCE("string", STRING),
    {"string-ref", ref, {2, 2}, .kind = STRING},
    {"string-set!", set, {3, 3}, .kind = STRING},
    {"substring", copy_sequence, {2, 3}, .kind = STRING},
    SEQUENCE("bytevector", BYTEVECTOR),
    {"bytevector-u8-ref", ref, {2, 2}, .kind = BYTEVECTOR},
    {"bytevector-u8-set!", set, {3, 3}, .kind = BYTEVECTOR},
    {0},
};
