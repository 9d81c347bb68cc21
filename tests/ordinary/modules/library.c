/* A library that knows nothing of the collector, and lends out its variables. */
#include <stddef.h>

#ifndef GLOBALS
#define GLOBALS 500
#define THREAD_LOCALS 32 /* Few enough for the room that dlopen() has for static ones. */
#endif

static void* globals[GLOBALS];
static _Thread_local void* thread_locals[THREAD_LOCALS];

void** library_globals(size_t* count) {
  *count = GLOBALS;
  return globals;
}

void** library_thread_locals(size_t* count) {
  *count = THREAD_LOCALS;
  return thread_locals;
}
