/* Hash tables and ephemerons. */
#include "library/primitives.h"
#include "runtime/equality.h"

static Value wrap_table(tenure_map* strong, tenure_weak_map* weak) {
  Table* table = make(TABLE);
  tenure_store(&table->strong, checked(strong));
  tenure_store(&table->weak, weak);
  return wrap(table);
}

static Value make_table(Arguments arguments) {
  const Value test = optional(arguments, 0, 0);
  const Primitive* primitive = test && is(test, PRIMITIVE) ? primitive_of(test) : NULL;
  if (test && !(primitive && primitive->function == are_equivalent)) {
    reject_argument(test, "eq?, eqv? or equal?");
  }
  switch (test ? primitive->variant : BY_EQUAL) {
    case BY_EQ: return wrap_table(tenure_map_make(NULL, NULL), NULL);
    case BY_EQV: return wrap_table(tenure_map_make(hash_eqv, is_eqv), NULL);
    default: return wrap_table(tenure_map_make(hash_equal, is_equal), NULL);
  }
}

static Value make_weak_table(Arguments arguments) {
  (void)arguments;
  tenure_weak_map* weak = checked(tenure_weak_map_make());
  return wrap_table(tenure_map_make(hash_eqv, is_eqv), weak);
}

static tenure_map* strong_part(Arguments arguments) {
  return tenure_load(&AS(Table, expect(arguments.at[0], TABLE))->strong);
}

static tenure_weak_map* weak_part(Arguments arguments) {
  return tenure_load(&AS(Table, expect(arguments.at[0], TABLE))->weak);
}

/* Null if the key belongs in the strong part. */
static tenure_weak_map* weak_part_for_key(Arguments arguments) {
  return has_identity(arguments.at[1]) ? weak_part(arguments) : NULL;
}

static Value table_get(Arguments arguments) {
  const Value key = arguments.at[1];
  Value value = arguments.at[2];
  const tenure_weak_map* weak = weak_part_for_key(arguments);
  const bool is_found = weak ? tenure_weak_map_get(weak, AS(void, key), &value)
                             : tenure_map_get(strong_part(arguments), key, &value);
  return is_found ? value : arguments.at[2];
}

static Value table_set(Arguments arguments) {
  const Value key = arguments.at[1], value = arguments.at[2];
  tenure_weak_map* weak = weak_part_for_key(arguments);
  check(weak ? tenure_weak_map_set(weak, AS(void, key), value)
             : tenure_map_set(strong_part(arguments), key, value));
  return unspecified;
}

static Value table_delete(Arguments arguments) {
  const Value key = arguments.at[1];
  tenure_weak_map* weak = weak_part_for_key(arguments);
  return boolean(weak ? tenure_weak_map_remove(weak, AS(void, key))
                      : tenure_map_remove(strong_part(arguments), key));
}

static Value table_size(Arguments arguments) {
  const tenure_weak_map* weak = weak_part(arguments);
  const size_t weak_size = weak ? tenure_weak_map_size(weak) : 0;
  return fixnum((int64_t)(tenure_map_size(strong_part(arguments)) + weak_size));
}

static Value table_to_list(Arguments arguments) {
  ListBuilder entries = {nil, nil};
  for (tenure_cursor at = {0}; tenure_map_next(strong_part(arguments), &at);) {
    add_to_list(&entries, cons(at.key, at.value));
  }
  const tenure_weak_map* weak = weak_part(arguments);
  for (tenure_cursor at = {0}; weak && tenure_weak_map_next(weak, &at);) {
    add_to_list(&entries, cons(at.key, at.value));
  }
  return entries.list;
}

static Value make_ephemeron(Arguments arguments) {
  const Value key = arguments.at[0];
  Ephemeron* ephemeron = make(EPHEMERON);
  if (tenure_is_immediate(key)) tenure_store_value(&ephemeron->number, key);
  const void* watched = tenure_is_immediate(key) ? ephemeron : AS(void, key);
  tenure_store(&ephemeron->entry, checked(tenure_ephemeron_make(watched, arguments.at[1])));
  return wrap(ephemeron);
}

static const tenure_ephemeron* entry_of(Arguments arguments) {
  return tenure_load(&AS(Ephemeron, expect(arguments.at[0], EPHEMERON))->entry);
}

static Value or_false(Value value) { return value ? value : false_value; }

static Value is_broken(Arguments arguments) {
  return boolean(tenure_ephemeron_is_empty(entry_of(arguments)));
}

static Value key_of(Arguments arguments) {
  const Value key = wrap(tenure_ephemeron_key(entry_of(arguments)));
  const Value number = tenure_load_value(&AS(Ephemeron, arguments.at[0])->number);
  return number ? number : or_false(key);
}

static Value datum_of(Arguments arguments) {
  return or_false(tenure_ephemeron_value(entry_of(arguments)));
}

const Primitive table_primitives[] = {
    {"hash-table?", has_kind, {1, 1}, .kind = TABLE},
    {"make-hash-table", make_table, .arity = {0, 1}},
    {"make-weak-hash-table", make_weak_table, .arity = {0, 0}},
    {"hash-table-ref/default", table_get, .arity = {3, 3}},
    {"hash-table-set!", table_set, .arity = {3, 3}},
    {"hash-table-delete!", table_delete, .arity = {2, 2}},
    {"hash-table-size", table_size, .arity = {1, 1}},
    {"hash-table->alist", table_to_list, .arity = {1, 1}},
    {"ephemeron?", has_kind, {1, 1}, .kind = EPHEMERON},
    {"make-ephemeron", make_ephemeron, .arity = {2, 2}},
    {"ephemeron-broken?", is_broken, .arity = {1, 1}},
    {"ephemeron-key", key_of, .arity = {1, 1}},
    {"ephemeron-datum", datum_of, .arity = {1, 1}},
    {0},
};
