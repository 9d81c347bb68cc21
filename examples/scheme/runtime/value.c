#include "runtime/value.h"

#include "runtime/errors.h"

const tenure_type* types[KIND_COUNT];
Value nil, true_value, false_value, unspecified, eof_object;
Values statics, scratch;

enum { SHARED_CHARACTERS = 256 };
static Value shared_characters[SHARED_CHARACTERS];

#define SLOTS(...)                               \
  .slot_offsets = (const size_t[]){__VA_ARGS__}, \
  .slot_count = sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t)
#define THEN_SLOTS .element_size = sizeof(tenure_slot), .elements_are_slots = true

static void define_types(void) {
  tenure_type_spec specs[KIND_COUNT] = {
      [CONSTANT] = {"constant", sizeof(Constant), .immovable = true},
      [PAIR] = {"pair", sizeof(Pair), SLOTS(offsetof(Pair, car), offsetof(Pair, cdr))},
      [CHARACTER] = {"character", .size = sizeof(int32_t)},
      [STRING] = {"string", sizeof(String), .element_size = sizeof(int32_t)},
      [SYMBOL] = {"symbol", sizeof(String), .element_size = sizeof(int32_t)},
      [VECTOR] = {"vector", sizeof(Vector), THEN_SLOTS},
      [BYTEVECTOR] = {"bytevector", sizeof(Bytevector), .element_size = 1},
      [RECORD] = {"record", sizeof(Vector), THEN_SLOTS},
      [BOX] = {"box", sizeof(Box), SLOTS(offsetof(Box, contents))},
      [CLOSURE] = {"procedure", sizeof(Closure), THEN_SLOTS},
      [PRIMITIVE] = {"primitive", .size = sizeof(struct Primitive*)},
      [FRAME] = {"frame", sizeof(Frame), SLOTS(offsetof(Frame, caller)), THEN_SLOTS},
      [PORT] = {"port", sizeof(Port), SLOTS(offsetof(Port, text))},
      [TABLE] = {"hash-table", sizeof(Table),
                 SLOTS(offsetof(Table, strong), offsetof(Table, weak))},
      [EPHEMERON] = {"ephemeron", sizeof(Ephemeron),
                     SLOTS(offsetof(Ephemeron, entry), offsetof(Ephemeron, number))},
      [ALIAS] = {"alias", sizeof(Alias), SLOTS(offsetof(Alias, original))},
  };
  for (Kind kind = CONSTANT; kind < KIND_COUNT; ++kind) {
    specs[kind].tag = kind;
    specs[kind].plain_data = true;
    types[kind] = tenure_define_type(&specs[kind]);
    if (!types[kind]) die_of_heap_failure();
  }
}

/* Pinned, so that a plain global variable can hold it. */
static Value make_constant(const char* text) {
  Constant* constant = make(CONSTANT);
  constant->text = text;
  check(tenure_pin(constant));
  return wrap(constant);
}

static void visit_values(tenure_root_visitor* visitor, void* context) {
  (void)context;
  tenure_visit_roots(visitor, statics.at, statics.size);
  tenure_visit_roots(visitor, scratch.at, scratch.size);
  tenure_visit_roots(visitor, shared_characters, SHARED_CHARACTERS);
}

void start_values(void) {
  define_types();
  check(tenure_add_root_callback(tenure_current_heap(), visit_values, NULL));
  nil = make_constant("()");
  true_value = make_constant("#t");
  false_value = make_constant("#f");
  unspecified = make_constant("#<unspecified>");
  eof_object = make_constant("#<eof>");
}

void die_of_heap_failure(void) { die(tenure_last_error()); }

Value character(int32_t code) {
  const bool is_shared = code < SHARED_CHARACTERS;
  if (is_shared && shared_characters[code]) return shared_characters[code];
  int32_t* object = make(CHARACTER);
  *object = code;
  if (is_shared) shared_characters[code] = wrap(object);
  return wrap(object);
}

Value finish_list(ListBuilder* builder, Value tail) {
  if (builder->list == nil) return tail;
  set_cdr(builder->last, tail);
  return builder->list;
}

void add_to_list(ListBuilder* builder, Value value) {
  const Value pair = cons(value, nil);
  builder->list = finish_list(builder, pair);
  builder->last = pair;
}

Value list_of(const Value* values, size_t count) {
  Value list = nil;
  while (count > 0) list = cons(values[--count], list);
  return list;
}

int64_t count_pairs(Value list, Value* tail) {
  int64_t length = 0;
  /* A circular list comes back to the pair that was noted at the latest power of two. */
  for (Value noted = 0; is(list, PAIR); list = cdr(list), ++length) {
    if (list == noted) return -1;
    if ((length & (length - 1)) == 0) noted = list;
  }
  if (tail) *tail = list;
  return length;
}

int64_t list_length(Value list) {
  const int64_t length = count_pairs(list, &list);
  return list == nil ? length : -1;
}

Value list_to_vector(Value list) {
  const Value vector = wrap(make_array(VECTOR, (size_t)list_length(list)));
  for (size_t i = 0; list != nil; list = cdr(list)) set_element(vector, i++, car(list));
  return vector;
}

Value vector_to_list(Value vector) {
  Value list = nil;
  for (size_t i = length_of(vector); i > 0; --i) list = cons(element(vector, i - 1), list);
  return list;
}

void push(Values* values, Value value) {
  if (values->size == values->capacity) {
    values->capacity = 2 * values->capacity + 64;
    values->at = reallocate(values->at, values->capacity * sizeof(Value));
  }
  values->at[values->size++] = value;
}
