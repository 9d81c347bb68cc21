#include "runtime/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/ports.h"
#include "runtime/printer.h"
#include "runtime/text.h"

jmp_buf* error_handler;

void fail(Value irritant, const char* format, ...) {
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fail_as("general", irritant, message);
}

void fail_as(const char* kind, Value irritant, const char* message) {
  const Value irritants = irritant ? cons(irritant, nil) : nil;
  if (!error_handler) abort_with(string_from(message), irritants);
  scratch.size = 0;
  push(&scratch, symbol_from(kind));
  push(&scratch, string_from(message));
  push(&scratch, irritants);
  longjmp(*error_handler, 1);
}

static _Noreturn void end_with(const char* message, int status) {
  flush_standard_output();
  fprintf(stderr, "tenure-scheme: error: %s\n", message);
  finish(status);
}

void abort_with(Value message, Value irritants) {
  Port* report = open_output_text();
  print(report, message, is(message, STRING) ? DISPLAY : WRITE_BRIEFLY);
  for (; is(irritants, PAIR); irritants = cdr(irritants)) {
    put_text(report, " ");
    print(report, car(irritants), WRITE_BRIEFLY);
  }
  end_with(tenure_string_data(text_of(report)), error_handler ? EXIT_FAILED : EXIT_BAD_INPUT);
}

void die(const char* message) { end_with(message, EXIT_FAILED); }

void finish(int status) {
  tenure_heap_destroy(tenure_current_heap());
  if (ferror(stdout) && status == EXIT_SUCCESS) {
    fputs("tenure-scheme: error: cannot write the standard output\n", stderr);
    status = EXIT_FAILED;
  }
  exit(status);
}

void* reallocate(void* memory, size_t bytes) {
  void* moved = realloc(memory, bytes);
  if (!moved) die("out of memory outside the heap");
  return moved;
}
