/* The procedures that are written in C, and the checks of their arguments. A name that starts with
   % is for the rest of the library alone. */
#ifndef SCHEME_PRIMITIVES_H
#define SCHEME_PRIMITIVES_H

#include "runtime/errors.h"
#include "runtime/machine.h"

/* Each ends with an entry that has no name. */
extern const Primitive character_primitives[], control_primitives[], list_primitives[],
    number_primitives[], port_primitives[], sequence_primitives[], table_primitives[];

/* The program's file and its arguments, then null. */
extern char** command_line;

/* A new PRIMITIVE, or null if none has this name. */
Value find_primitive(const char* name);

/* `expected` is a phrase such as "a list". */
_Noreturn void reject_argument(Value argument, const char* expected);
_Noreturn void reject_kind(Value argument, Kind expected);

/* Not for FIXNUM. */
static inline Value expect(Value argument, Kind kind) {
  if (!is(argument, kind)) reject_kind(argument, kind);
  return argument;
}

/* A fixnum that is at least 0 and less than `limit`. */
size_t expect_below(Value argument, size_t limit);
/* Returns its length. */
size_t expect_list(Value argument);

static inline Value optional(Arguments arguments, int index, Value otherwise) {
  return index < arguments.count ? arguments.at[index] : otherwise;
}

/* A primitive that tests for its `kind`. */
Value has_kind(Arguments arguments);
/* eq?, eqv? and equal?, which their `variant` tells apart. */
Value are_equivalent(Arguments arguments);

/* The `variant` of a comparison is the set of the orders that it accepts. */
typedef enum Order { UNORDERED = 0, LESS = 1, SAME = 2, GREATER = 4 } Order;
#define ORDER_OF(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : (a) == (b) ? SAME : UNORDERED)

/* Whether the running comparison accepts each argument and the next. */
Value compare_all(Arguments arguments, Order (*order_of)(Value a, Value b));

#endif
