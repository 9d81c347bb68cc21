#include "library/primitives.h"

#include <stdio.h>
#include <string.h>

Value find_primitive(const char* name) {
  static const Primitive* const tables[] = {
      character_primitives, control_primitives,  list_primitives, number_primitives,
      port_primitives,      sequence_primitives, table_primitives};
  for (size_t i = 0; i < sizeof tables / sizeof *tables; ++i) {
    for (const Primitive* primitive = tables[i]; primitive->name; ++primitive) {
      if (strcmp(primitive->name, name) != 0) continue;
      const Primitive** object = make(PRIMITIVE);
      *object = primitive;
      return wrap(object);
    }
  }
  return 0;
}

void reject_argument(Value argument, const char* expected) {
  fail(argument, "%s: expected %s, got", running->name + (running->name[0] == '%'), expected);
}

void reject_kind(Value argument, Kind expected) {
  const char* name = tenure_type_name(types[expected]);
  char phrase[32];
  snprintf(phrase, sizeof phrase, "%s %s", strchr("aeiou", name[0]) ? "an" : "a", name);
  reject_argument(argument, phrase);
}

size_t expect_below(Value argument, size_t limit) {
  if (!is_fixnum(argument)) reject_argument(argument, "an exact integer");
  if (fixnum_value(argument) < 0 || (size_t)fixnum_value(argument) >= limit) {
    fail(argument, "%s: out of range:", running->name);
  }
  return (size_t)fixnum_value(argument);
}

size_t expect_list(Value argument) {
  const int64_t length = list_length(argument);
  if (length < 0) reject_argument(argument, "a list");
  return (size_t)length;
}

Value has_kind(Arguments arguments) { return boolean(is(arguments.at[0], running->kind)); }

Value compare_all(Arguments arguments, Order (*order_of)(Value a, Value b)) {
  bool holds = true;
  for (int i = 1; i < arguments.count; ++i) {
    holds &= (order_of(arguments.at[i - 1], arguments.at[i]) & running->variant) != 0;
  }
  return boolean(holds);
}
