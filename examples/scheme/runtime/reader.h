/* Text to data. */
#ifndef SCHEME_READER_H
#define SCHEME_READER_H

#include "runtime/value.h"

/* The next datum, or `eof_object`. It may be nested to any depth. */
Value read_datum(Port* port);

/* Whether a character ends a symbol or a number. */
bool is_delimiter(int32_t code);

#endif
