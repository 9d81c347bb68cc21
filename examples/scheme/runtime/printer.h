/* Data to text. */
#ifndef SCHEME_PRINTER_H
#define SCHEME_PRINTER_H

#include "runtime/value.h"

/* WRITE_BRIEFLY cuts long data short, for error messages. */
typedef enum Style { DISPLAY, WRITE, WRITE_SHARED, WRITE_BRIEFLY } Style;

/* Prints data of any depth. Circular data gets labels. */
void print(Port* port, Value datum, Style style);

/* Whether a pair or a vector within `datum` leads back to itself. */
bool is_circular(Value datum);

#endif
