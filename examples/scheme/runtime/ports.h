/* Textual ports, over strings and files. */
#ifndef SCHEME_PORTS_H
#define SCHEME_PORTS_H

#include <stdio.h>

#include "runtime/value.h"

/* The standard input, output or error, by its descriptor. */
Port* standard_port(int descriptor);
Port* open_input_text(tenure_string* text);
Port* open_output_text(void);
/* A port that is dropped while open is closed by its finalizer. */
Port* open_file(const char* path, bool is_input);
void close_port(Port* port);

static inline tenure_string* text_of(const Port* port) { return tenure_load(&port->text); }

/* A code point, or EOF. */
int32_t peek_character(Port* port);
int32_t next_character(Port* port);
/* Takes the next character if it is `expected`. */
bool skip_character(Port* port, int32_t expected);

void put_character(Port* port, int32_t code);
void put_text(Port* port, const char* text);
void flush_port(Port* port);
void flush_standard_output(void);

#endif
