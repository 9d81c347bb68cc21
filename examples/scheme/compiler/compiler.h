/* Source to a program that the machine can run. */
#ifndef SCHEME_COMPILER_H
#define SCHEME_COMPILER_H

#include "runtime/machine.h"

/* Reads all of `source`, and compiles it with the parts of the library that it uses. */
Program compile(Port* source);

#endif
