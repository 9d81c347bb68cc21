/* How things go wrong, and how the program ends. */
#ifndef SCHEME_ERRORS_H
#define SCHEME_ERRORS_H

#include <setjmp.h>

#include "runtime/value.h"

enum { EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };

/* Where fail() goes while the program runs, with the error's kind, message and irritants as all of
   `scratch`. Until it is set, an error is in the source, and ends the process. */
extern jmp_buf* error_handler;

/* Signals an error, with a message as for printf(). `irritant` may be null. */
_Noreturn void fail(Value irritant, const char* format, ...) __attribute__((format(printf, 2, 3)));
/* The same, for an error of the kind "read" or "file". */
_Noreturn void fail_as(const char* kind, Value irritant, const char* message);

/* Writes an error that nothing handled, and ends the process. */
_Noreturn void abort_with(Value message, Value irritants);
/* Ends the process over a failure that the program cannot handle. Needs no room in the heap. */
_Noreturn void die(const char* message);
/* Ends the process, after the finalizers have flushed and closed the ports. */
_Noreturn void finish(int status);

/* As realloc(), but never fails. */
void* reallocate(void* memory, size_t bytes);

#endif
