/* What the library builds records and control from, and the program's view of its process. */
#include <stdlib.h>
#include <time.h>

#include "library/primitives.h"
#include "runtime/text.h"

char** command_line;

static Value make_record(Arguments arguments) {
  const Value record = wrap(make_array(RECORD, (size_t)arguments.count));
  for (int i = 0; i < arguments.count; ++i) set_element(record, (size_t)i, arguments.at[i]);
  return record;
}

static bool has_type(Value value, Value type) {
  return is(value, RECORD) && element(value, 0) == type;
}

static Value is_record(Arguments arguments) {
  return boolean(has_type(arguments.at[0], arguments.at[1]));
}

/* Takes a record, its type and an index, and then a new value if it is to set one. */
static Value access_field(Arguments arguments) {
  const Value record = arguments.at[0], type = arguments.at[1];
  if (!has_type(record, type))
    fail(record, "expected a record of type %s, got", c_string(car(type)));
  const size_t index = (size_t)fixnum_value(arguments.at[2]);
  if (arguments.count == 3) return element(record, index);
  set_element(record, index, arguments.at[3]);
  return unspecified;
}

static Value is_procedure(Arguments arguments) {
  return boolean(is(arguments.at[0], CLOSURE) || is(arguments.at[0], PRIMITIVE));
}

static Value abort_program(Arguments arguments) { abort_with(arguments.at[0], arguments.at[1]); }

static Value exit_program(Arguments arguments) {
  const Value status = optional(arguments, 0, true_value);
  if (is_fixnum(status)) finish((int)(fixnum_value(status) & UINT8_MAX));
  finish(status == false_value ? EXIT_FAILED : EXIT_SUCCESS);
}

static Value list_command_line(Arguments arguments) {
  (void)arguments;
  ListBuilder words = {nil, nil};
  for (char** word = command_line; *word; ++word) add_to_list(&words, string_from(*word));
  return words.list;
}

static Value microseconds(Arguments arguments) {
  (void)arguments;
  struct timespec now;
  clock_gettime(running->variant, &now);
  return fixnum((int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

static Value collect(Arguments arguments) {
  (void)arguments;
  check(tenure_collect(tenure_current_heap()));
  tenure_run_finalizers(tenure_current_heap());
  return unspecified;
}

const Primitive control_primitives[] = {
    {"%record", make_record, .arity = {1, ANY_NUMBER}},
    {"%record?", is_record, .arity = {2, 2}},
    {"%field", access_field, .arity = {3, 4}},
    {"procedure?", is_procedure, .arity = {1, 1}},
    /* These three are instructions alone, so they can only be called by name. */
    {"%apply", NULL, {2, 2}, .opcode = OP_APPLY},
    {"%continuation", NULL, {0, 0}, .opcode = OP_CONTINUATION},
    {"%resume", NULL, {2, 2}, .opcode = OP_RESUME},
    {"%abort", abort_program, .arity = {2, 2}},
    {"emergency-exit", exit_program, .arity = {0, 1}},
    {"command-line", list_command_line, .arity = {0, 0}},
    {"current-jiffy", microseconds, {0, 0}, .variant = CLOCK_MONOTONIC},
    {"%time-of-day", microseconds, {0, 0}, .variant = CLOCK_REALTIME},
    {"collect-garbage", collect, .arity = {0, 0}},
    {0},
};
