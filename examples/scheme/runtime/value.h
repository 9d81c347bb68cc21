/* How Scheme's values lie in the heap. Fixnums and flonums are the library's own numbers, and all
   else is an object. Null is no Scheme value: it stands for "none" or "not yet defined". */
#ifndef SCHEME_VALUE_H
#define SCHEME_VALUE_H

#include <tenure/tenure.h>

/* The machine's loop is too large for a compiler to inline these into it unasked. */
#define INLINE static inline __attribute__((always_inline))

typedef tenure_value Value;

typedef enum Kind {
  FIXNUM,
  FLONUM,
  CONSTANT,
  PAIR,
  CHARACTER,
  STRING,
  SYMBOL,
  VECTOR,
  BYTEVECTOR,
  RECORD,
  BOX,
  CLOSURE,
  PRIMITIVE,
  FRAME,
  PORT,
  TABLE,
  EPHEMERON,
  ALIAS,
  KIND_COUNT
} Kind;

typedef struct Constant {
  const char* text;
} Constant;

typedef struct Pair {
  tenure_slot car, cdr;
} Pair;

/* A STRING or a SYMBOL. */
typedef struct String {
  size_t length;
  int32_t characters[];
} String;

/* A VECTOR, or a RECORD, whose first element is its type: a list of its name and its fields. */
typedef struct Vector {
  size_t length;
  tenure_slot elements[];
} Vector;

typedef struct Bytevector {
  size_t length;
  uint8_t bytes[];
} Bytevector;

/* Holds a variable that is assigned, so that closures and continuations can share it. */
typedef struct Box {
  tenure_slot contents;
} Box;

typedef struct Closure {
  size_t length;
  const struct Procedure* procedure;
  tenure_slot captured[];
} Closure;

/* A call that has moved from the machine's stack to the heap. A continuation is a list of them. */
typedef struct Frame {
  size_t length;
  const struct Instruction* resume;
  tenure_slot caller;
  tenure_slot slots[];
} Frame;

typedef struct Port {
  tenure_slot text; /* A tenure_string: output not yet written, or input that has been fetched. */
  size_t position;  /* Of the next byte to read. */
  void* file;       /* A FILE*, or null for a string port. */
  int line;
  bool is_input, is_open, is_interactive, folds_case;
} Port;

typedef struct Table {
  tenure_slot strong; /* A tenure_map. */
  tenure_slot weak;   /* A tenure_weak_map, in a weak table, for the keys that have an identity. */
} Table;

typedef struct Ephemeron {
  tenure_slot entry;  /* A tenure_ephemeron. */
  tenure_slot number; /* A key that is no object. The entry's key is then this Ephemeron. */
} Ephemeron;

/* An identifier that a macro introduced. Unless its expansion binds it, it means what `original`
   meant where the macro was defined. */
typedef struct Alias {
  tenure_slot original;
  struct Scope* scope;
} Alias;

/* A growable array outside the heap, whose values the collector sees and updates. */
typedef struct Values {
  Value* at;
  size_t size, capacity;
} Values;

extern const tenure_type* types[KIND_COUNT];
extern Value nil, true_value, false_value, unspecified, eof_object;
/* The program's literals and global variables. */
extern Values statics;
/* The work list of whatever walks data that may be too deep for the C stack. */
extern Values scratch;

/* Defines the types and makes the constants, in this thread's heap. */
void start_values(void);

/* Ends the program with the library's account of a call that failed. */
_Noreturn void die_of_heap_failure(void);

INLINE void* checked(void* result) {
  if (!result) die_of_heap_failure();
  return result;
}

static inline void check(tenure_status status) {
  if (status != TENURE_OK) die_of_heap_failure();
}

#define AS(Type, value) ((Type*)tenure_to_object(value))

static inline Value wrap(const void* object) { return tenure_from_object(object); }
INLINE void* make(Kind kind) { return checked(tenure_make(types[kind])); }
static inline void* make_array(Kind kind, size_t length) {
  return checked(tenure_make_array(types[kind], length));
}

/* Not for FIXNUM. */
INLINE bool is(Value value, Kind kind) {
  if (kind == FLONUM) return tenure_is_double(value);
  return !tenure_is_immediate(value) && tenure_has_type(tenure_to_object(value), types[kind]);
}
static inline Kind kind_of(Value value) {
  if (tenure_is_integer(value)) return FIXNUM;
  return tenure_is_double(value) ? FLONUM : (Kind)tenure_tag_at(tenure_to_object(value));
}

static inline Value boolean(bool truth) { return truth ? true_value : false_value; }

static inline bool is_fixnum(Value value) { return tenure_is_integer(value); }
static inline Value fixnum(int64_t number) { return tenure_from_integer(number); }
static inline int64_t fixnum_value(Value value) { return tenure_to_integer(value); }
static inline bool fits_fixnum(int64_t number) { return tenure_fits_integer(number); }

INLINE Value flonum(double number) {
  const Value value = tenure_from_double(number);
  if (!value) die_of_heap_failure();
  return value;
}
INLINE double flonum_value(Value value) { return tenure_to_double(value); }

Value character(int32_t code);
static inline int32_t character_code(Value value) { return *AS(int32_t, value); }

INLINE Value car(Value pair) { return tenure_load_value(&AS(Pair, pair)->car); }
INLINE Value cdr(Value pair) { return tenure_load_value(&AS(Pair, pair)->cdr); }
INLINE void set_car(Value pair, Value to) { tenure_store_value(&AS(Pair, pair)->car, to); }
INLINE void set_cdr(Value pair, Value to) { tenure_store_value(&AS(Pair, pair)->cdr, to); }
INLINE Value cons(Value first, Value rest) {
  const Value pair = wrap(make(PAIR));
  set_car(pair, first);
  set_cdr(pair, rest);
  return pair;
}

static inline Value make_box(Value contents) {
  Box* box = make(BOX);
  tenure_store_value(&box->contents, contents);
  return wrap(box);
}
INLINE Value box_contents(Value box) { return tenure_load_value(&AS(Box, box)->contents); }

/* Of any object that ends in an array. */
static inline size_t length_of(Value array) { return *AS(size_t, array); }
INLINE Value element(Value vector, size_t index) {
  return tenure_load_value(&AS(Vector, vector)->elements[index]);
}
INLINE void set_element(Value vector, size_t index, Value to) {
  tenure_store_value(&AS(Vector, vector)->elements[index], to);
}

/* Builds a list from its first element to its last. Starts as {nil, nil}. */
typedef struct ListBuilder {
  Value list, last;
} ListBuilder;

void add_to_list(ListBuilder* builder, Value value);
/* The list, with `tail` in place of the empty list at its end. */
Value finish_list(ListBuilder* builder, Value tail);

Value list_of(const Value* values, size_t count);
/* -1 for a circular list. What follows the last pair goes to `*tail`, unless that is null. */
int64_t count_pairs(Value list, Value* tail);
/* -1 for anything but a proper list. */
int64_t list_length(Value list);
Value list_to_vector(Value list);
Value vector_to_list(Value vector);

void push(Values* values, Value value);
static inline Value pop(Values* values) { return values->at[--values->size]; }

/* Returns its index. */
static inline int add_static(Value value) {
  push(&statics, value);
  return (int)statics.size - 1;
}

#endif
