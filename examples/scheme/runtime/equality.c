#include "runtime/equality.h"

#include <string.h>

#include "runtime/text.h"

bool has_identity(Value value) {
  return !is_fixnum(value) && !is(value, FLONUM) && !is(value, CHARACTER);
}

/* Of a value that has no identity. */
static uint64_t bits_of(Value value) {
  if (is_fixnum(value)) return value;
  if (is(value, CHARACTER)) return (uint64_t)character_code(value);
  const double real = flonum_value(value);
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

bool is_eqv(Value a, Value b) {
  if (a == b) return true;
  const bool are_alike = (is(a, FLONUM) && is(b, FLONUM)) || (is(a, CHARACTER) && is(b, CHARACTER));
  return are_alike && bits_of(a) == bits_of(b);
}

size_t hash_eqv(Value value) {
  return has_identity(value) ? tenure_identity_hash(tenure_to_object(value)) : bits_of(value);
}

/* Circular data would keep a comparison going for ever, so it takes turns: after UNCHECKED steps,
   it merges the classes of the objects that it meets, until it has made MERGED new merges. Objects
   of one class are taken to be equal, and the classes can merge only so often. */
enum { UNCHECKED = 2000, MERGED = 20 };

typedef struct Comparison {
  tenure_map* parents;
  int step;
} Comparison;

static Value class_of(tenure_map* parents, Value object) {
  for (Value parent; tenure_map_get(parents, object, &parent); object = parent) {
    if (tenure_map_get(parents, parent, &parent)) check(tenure_map_set(parents, object, parent));
  }
  return object;
}

static bool is_assumed_equal(Comparison* comparison, Value a, Value b) {
  if (comparison->step >= UNCHECKED) {
    if (!comparison->parents) comparison->parents = checked(tenure_map_make(NULL, NULL));
    a = class_of(comparison->parents, a);
    b = class_of(comparison->parents, b);
    if (a == b) return true;
    check(tenure_map_set(comparison->parents, a, b));
  }
  if (++comparison->step == UNCHECKED + MERGED) comparison->step = 0;
  return false;
}

static void compare_later(Value a, Value b) {
  if (a == b) return;
  push(&scratch, a);
  push(&scratch, b);
}

/* Leaves the parts of pairs and vectors on `scratch`. */
static bool is_equal_on_top(Comparison* comparison, Value a, Value b) {
  if (is(a, PAIR) && is(b, PAIR)) {
    if (is_assumed_equal(comparison, a, b)) return true;
    compare_later(cdr(a), cdr(b));
    compare_later(car(a), car(b));
    return true;
  }
  if (is(a, VECTOR) && is(b, VECTOR) && length_of(a) == length_of(b)) {
    if (is_assumed_equal(comparison, a, b)) return true;
    for (size_t i = length_of(a); i-- > 0;) compare_later(element(a, i), element(b, i));
    return true;
  }
  if (is(a, STRING) && is(b, STRING)) return compare_text(AS(String, a), AS(String, b)) == 0;
  if (is(a, BYTEVECTOR) && is(b, BYTEVECTOR) && length_of(a) == length_of(b)) {
    return memcmp(AS(Bytevector, a)->bytes, AS(Bytevector, b)->bytes, length_of(a)) == 0;
  }
  return is_eqv(a, b);
}

bool is_equal(Value a, Value b) {
  const size_t base = scratch.size;
  Comparison comparison = {0};
  while (is_equal_on_top(&comparison, a, b)) {
    if (scratch.size == base) return true;
    b = pop(&scratch);
    a = pop(&scratch);
  }
  scratch.size = base;
  return false;
}

/* Looks at no more parts than `*budget`. */
static size_t hash_parts(Value value, int* budget) {
  if (--*budget < 0) return 0;
  size_t hash = kind_of(value);
  switch (kind_of(value)) {
    case PAIR:
      hash = hash_parts(car(value), budget);
      return hash + 1000003 * hash_parts(cdr(value), budget);
    case VECTOR:
      for (size_t i = 0; i < length_of(value) && *budget > 0; ++i) {
        hash = hash * 1000003 + hash_parts(element(value, i), budget);
      }
      return hash;
    case BYTEVECTOR:
      for (size_t i = 0; i < length_of(value); ++i) {
        hash = hash * 257 + AS(Bytevector, value)->bytes[i];
      }
      return hash;
    case STRING: return hash_text(AS(String, value));
    default: return hash_eqv(value);
  }
}

size_t hash_equal(Value value) { return hash_parts(value, &(int){64}); }
