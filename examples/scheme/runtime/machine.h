/* The virtual machine. */
#ifndef SCHEME_MACHINE_H
#define SCHEME_MACHINE_H

#include "runtime/bytecode.h"

typedef struct Program {
  const Procedure* main;
  int raise_error; /* The index in `statics` of the procedure that raises what fail() signals. */
} Program;

/* The primitive that is running, or that ran last. */
extern const Primitive* running;

/* Runs a program to its end. */
void run(Program program);

#endif
