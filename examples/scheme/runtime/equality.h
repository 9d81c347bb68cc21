/* eqv? and equal?, and hashes that agree with them. */
#ifndef SCHEME_EQUALITY_H
#define SCHEME_EQUALITY_H

#include "runtime/value.h"

/* The three equivalences, from the finest. */
enum { BY_EQ, BY_EQV, BY_EQUAL };

/* Whether eqv? compares this value as eq? does. */
bool has_identity(Value value);

bool is_eqv(Value a, Value b);
size_t hash_eqv(Value value);

/* Ends even on circular data. */
bool is_equal(Value a, Value b);
size_t hash_equal(Value value);

#endif
