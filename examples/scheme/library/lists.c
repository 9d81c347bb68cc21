/* Pairs, lists, and the equivalences that search them. */
#include <string.h>

#include "library/primitives.h"
#include "runtime/equality.h"

static bool is_match(Value a, Value b) {
  return a == b || (running->variant == BY_EQV && is_eqv(a, b)) ||
         (running->variant == BY_EQUAL && is_equal(a, b));
}

Value are_equivalent(Arguments arguments) {
  return boolean(is_match(arguments.at[0], arguments.at[1]));
}

static Value is_false(Arguments arguments) { return boolean(arguments.at[0] == false_value); }
static Value is_null(Arguments arguments) { return boolean(arguments.at[0] == nil); }
static Value is_list(Arguments arguments) { return boolean(list_length(arguments.at[0]) >= 0); }
static Value make_pair(Arguments arguments) { return cons(arguments.at[0], arguments.at[1]); }
static Value make_list(Arguments arguments) {
  return list_of(arguments.at, (size_t)arguments.count);
}
static Value count_list(Arguments arguments) {
  return fixnum((int64_t)expect_list(arguments.at[0]));
}

static Value follow_path(Arguments arguments) {
  Value value = arguments.at[0];
  for (size_t letter = strlen(running->name) - 2; letter > 0; --letter) {
    value = (running->name[letter] == 'a' ? car : cdr)(expect(value, PAIR));
  }
  return value;
}

static Value set_part(Arguments arguments) {
  const Value pair = expect(arguments.at[0], PAIR);
  (running->opcode == OP_SET_CAR ? set_car : set_cdr)(pair, arguments.at[1]);
  return unspecified;
}

/* Returns what follows the last pair. */
static Value add_all(ListBuilder* builder, Value list) {
  for (; is(list, PAIR); list = cdr(list)) add_to_list(builder, car(list));
  return list;
}

static Value append_lists(Arguments arguments) {
  ListBuilder result = {nil, nil};
  for (int i = 0; i < arguments.count - 1; ++i) {
    expect_list(arguments.at[i]);
    add_all(&result, arguments.at[i]);
  }
  return arguments.count == 0 ? nil : finish_list(&result, arguments.at[arguments.count - 1]);
}

static Value copy_list(Arguments arguments) {
  if (count_pairs(arguments.at[0], NULL) < 0) reject_argument(arguments.at[0], "a list");
  ListBuilder result = {nil, nil};
  return finish_list(&result, add_all(&result, arguments.at[0]));
}

static Value reverse(Arguments arguments) {
  expect_list(arguments.at[0]);
  Value result = nil;
  for (Value rest = arguments.at[0]; rest != nil; rest = cdr(rest)) {
    result = cons(car(rest), result);
  }
  return result;
}

static Value tail(Arguments arguments) {
  Value rest = arguments.at[0];
  for (size_t count = expect_below(arguments.at[1], SIZE_MAX); count > 0; --count) {
    rest = cdr(expect(rest, PAIR));
  }
  return rest;
}

static Value nth(Arguments arguments) { return car(expect(tail(arguments), PAIR)); }

static Value member(Arguments arguments) {
  for (Value rest = arguments.at[1]; rest != nil; rest = cdr(rest)) {
    if (is_match(arguments.at[0], car(expect(rest, PAIR)))) return rest;
  }
  return false_value;
}

static Value association(Arguments arguments) {
  for (Value rest = arguments.at[1]; rest != nil; rest = cdr(rest)) {
    const Value entry = expect(car(expect(rest, PAIR)), PAIR);
    if (is_match(arguments.at[0], car(entry))) return entry;
  }
  return false_value;
}

/* clang-format off */
#define PATH(letters) {"c" letters "r", follow_path, {1, 1}, .opcode = OP_CAR}
/* clang-format on */
#define PATHS_2(letters) PATH("a" letters), PATH("d" letters)
#define PATHS_4(letters) PATHS_2("a" letters), PATHS_2("d" letters)
#define PATHS_8(letters) PATHS_4("a" letters), PATHS_4("d" letters)

const Primitive list_primitives[] = {
    {"eq?", are_equivalent, {2, 2}, OP_IS_EQ, .variant = BY_EQ},
    {"eqv?", are_equivalent, {2, 2}, OP_IS_EQV, .variant = BY_EQV},
    {"equal?", are_equivalent, {2, 2}, .variant = BY_EQUAL},
    {"not", is_false, {1, 1}, .opcode = OP_IS_FALSE},
    {"null?", is_null, {1, 1}, .opcode = OP_IS_EQ},
    {"pair?", has_kind, {1, 1}, OP_IS_PAIR, .kind = PAIR},
    {"list?", is_list, .arity = {1, 1}},
    {"cons", make_pair, {2, 2}, .opcode = OP_CONS},
    PATHS_2(""),
    PATHS_4(""),
    PATHS_8(""),
    PATHS_8("a"),
    PATHS_8("d"),
    {"set-car!", set_part, {2, 2}, .opcode = OP_SET_CAR},
    {"set-cdr!", set_part, {2, 2}, .opcode = OP_SET_CDR},
    {"list", make_list, .arity = {0, ANY_NUMBER}},
    {"length", count_list, .arity = {1, 1}},
    {"append", append_lists, .arity = {0, ANY_NUMBER}},
    {"list-copy", copy_list, .arity = {1, 1}},
    {"reverse", reverse, .arity = {1, 1}},
    {"list-tail", tail, .arity = {2, 2}},
    {"list-ref", nth, .arity = {2, 2}},
    {"memq", member, {2, 2}, .variant = BY_EQ},
    {"memv", member, {2, 2}, .variant = BY_EQV},
    {"%member", member, {2, 2}, .variant = BY_EQUAL},
    {"assq", association, {2, 2}, .variant = BY_EQ},
    {"assv", association, {2, 2}, .variant = BY_EQV},
    {"%assoc", association, {2, 2}, .variant = BY_EQUAL},
    {0},
};
